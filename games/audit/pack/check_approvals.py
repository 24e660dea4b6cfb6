"""The approvals that a pack's staff log marks as made by the house's only supervisor."""

from collections import Counter

from ledger.books.chain import BooksFault
from ledger.controls import persons

from .reader import Pack


class SelfApprovals:
    def __init__(self, pack: Pack) -> None:
        self.start, self.end = pack.manifest["start"], pack.manifest["end"]
        self.marks: set[tuple[str, str, str]] = set()
        self.counts: Counter[str] = Counter()
        self.ended = False

    def note_log_line(self, row: list[str]) -> None:
        at, number, actor_id, actor, action, subject, *_ = row
        if subject == persons.SUPERVISION:
            self.ended = action == persons.ENDED
        elif action == persons.SELF_APPROVED:
            # The first supervisor may still have to confirm the account of the second.
            if self.ended and not subject.startswith("user:"):
                why = "is a self-approval in a house that had a second supervisor"
                raise BooksFault(f"staff log line {number} {why}")
            self.marks.add((subject, actor_id, at))
            self.counts[actor] += 1

    def covers(self, subject: str, approver_id: int | None, at: str) -> bool:
        """A mark has the time of its approval. So an approval of another period, which this pack
        carries only as context, is verified in the pack of that period."""
        if approver_id is None:
            return False
        return (subject, str(approver_id), at) in self.marks or not self.start <= at < self.end

    def lines(self) -> tuple[str, ...]:
        return tuple(
            f"{actor} made {count} self-approval{'s' * (count > 1)}, as the house's only supervisor"
            for actor, count in self.counts.items()
        )

"""Verifies a pack against what was signed before it: the seals, and an auditor's earlier pack."""

import json
from typing import Any

from ledger.books.chain import BooksFault, Head

from .. import signing
from . import format
from .reader import Pack, require_same_unit, require_within


class EarlierSignatures:
    def __init__(self, pack: Pack, earlier: Pack | None, openings: dict[str, Head]) -> None:
        self.pack, self.earlier = pack, earlier
        self.start, self.end = pack.manifest["start"], pack.manifest["end"]
        self.seals: list[dict[str, Any]] = []
        # Signed entries that have not been read yet: each one's hash, and what signed it.
        self.awaited: dict[tuple[str, int], list[tuple[str, str]]] = {}
        # The balances after some of those entries, as the earlier pack has them.
        self.balances: dict[tuple[str, int], int] = {}
        self.seal_edges: set[str] = set()
        self._read_seals()
        # The pack has all of a seal's rows only if the seal lies wholly in the period.
        self.whole_seals = [seal for seal in self.seals if seal["since"] >= self.start]
        self.rounds = format.SpanDigests(_spans(self.whole_seals))
        self._seals_of_moves = [seal for seal in self.whole_seals if "moves" in seal]
        self.moves = format.SpanDigests(_spans(self._seals_of_moves))
        if earlier:
            other = earlier.manifest
            reach, own = (min(each["end"], each["taken_at"]) for each in (other, pack.manifest))
            if reach > own:
                raise BooksFault("the earlier pack runs later than this one; are they swapped?")
            if other["end"] < self.start:
                raise BooksFault("the earlier pack must end within this pack's period, or join it")
            self._await(other["heads"], "the earlier pack")
            if not other["complete"] and other["taken_at"] < self.start:
                raise BooksFault("the earlier pack was taken before this pack's period began")
            self.balances = {(name, last): balance for name, last, balance in earlier.closings()}
            if self.balances:  # Books without a transfer may still change their currency.
                require_same_unit(pack.manifest, other, "the earlier pack")
        for name, head in openings.items():
            self.note(name, head)

    @property
    def sealed_until(self) -> str | None:
        return self.seals[-1]["until"] if self.seals else None

    def note(self, account: str, head: Head) -> None:
        if not (self.awaited or self.balances):
            return
        entry = account, head.sequence
        for expected, source in self.awaited.pop(entry, ()):
            if head.hash != expected:
                raise BooksFault(f"account {account}: entry {entry[1]} is not the one in {source}")
        if self.balances.pop(entry, head.balance) != head.balance:
            raise BooksFault(f"account {account}: its balance is not the one in the earlier pack")

    def check_heads_and_seals(self) -> None:
        for (account, sequence), seen in self.awaited.items():
            raise BooksFault(f"account {account}: entry {sequence} is in {seen[0][1]}, but is gone")
        seals, log = self.whole_seals, format.timed_marks(self.pack.rows(format.STAFF_LOG))
        _require_digests("staff_log", seals, format.SpanDigests(_spans(seals), log))
        _require_digests("rounds", seals, self.rounds)
        _require_digests("moves", self._seals_of_moves, self.moves)

    def check_registers(self) -> None:
        seals = [seal for seal in self.seals if "registers" in seal]
        for name in format.REGISTERS:
            # An older seal may lack a register, and one with a fault may have null for them all.
            if name not in self.pack.files and any(name in (s["registers"] or ()) for s in seals):
                raise BooksFault(f"its seals cover {name}, which the pack lacks")
            each = (seal | (seal.get("registers") or {}) for seal in self.whole_seals)
            whole = [seal for seal in each if name in seal]
            marks = format.timed_marks(self.pack.register(name))
            _require_digests(name, whole, format.SpanDigests(_spans(whole), marks))
        for seal in seals[:1]:
            for name, sealed in seal["in_force"].items() if seal["until"] == self.start else ():
                carried = self.pack.register_marks(name, end=self.start)
                if format.Digest(mark for _, mark in carried).value() != sealed:
                    raise BooksFault(f"{name} does not open with what was sealed as being in force")

    def check_earlier_rows(self) -> None:
        if self.earlier:
            span = self.start, self.end
            require_within(self.earlier.round_marks(*span), self.pack.round_marks(), "round")
            require_within(self.earlier.moves_marks(*span), self.pack.moves_marks(), "round")
            require_within(self.earlier.log_marks(*span), self.pack.log_marks(), "staff log line")
            for name in format.REGISTERS:
                kept = self.earlier.register_marks(
                    name, self.start, min(self.end, self.pack.manifest["taken_at"])
                )
                require_within(kept, self.pack.register_marks(name), f"{name}: row")
            seen, own = self.earlier.seal_marks(*span), self.pack.seal_marks()
            if self.earlier.manifest["taken_at"] > self.pack.manifest["taken_at"]:
                # It is of an earlier period, but may hold seals made since this pack was taken.
                last = max(self.seal_edges, default="")
                seen = (mark for mark in seen if str(mark[0]) <= last)
            require_within(seen, own, "the seal up to")

    def _await(self, heads: dict[str, list[Any]], source: str) -> None:
        for account, (sequence, head) in heads.items():
            if sequence:
                self.awaited.setdefault((account, sequence), []).append((head, source))

    def _read_seals(self) -> None:
        previous = None
        for line in self.pack.lines(format.SEALS):
            if not signing.is_signed(line["body"].encode(), line["signature"], self.pack.keys):
                raise BooksFault("a seal does not bear the house's signature")
            seal = json.loads(line["body"])
            name = f"the seal up to {seal['until']}"
            if len(line) != 2 or seal["until"] < self.start or seal["since"] >= self.end:
                raise BooksFault(f"{name} does not belong in this pack as it stands")
            require_same_unit(self.pack.manifest, seal, name)
            self.seal_edges |= {seal["since"], seal["until"]}
            if seal["previous"] != previous and (previous or seal["since"] > self.start):
                raise BooksFault(f"the seal before {seal['since']} is missing")
            previous = format.sha256(line["body"])
            if seal["until"] <= self.end:
                self._await(seal.pop("heads"), name)
                self.seals.append(seal)


def _spans(seals: list[dict[str, Any]]) -> list[tuple[str, str]]:
    return [(seal["since"], seal["until"]) for seal in seals]


def _require_digests(part: str, seals: list[dict[str, Any]], found: format.SpanDigests) -> None:
    for seal, digest in zip(seals, found.values(), strict=True):
        if digest != seal[part]:
            name = part.replace("_", " ")
            raise BooksFault(f"the seal up to {seal['until']} no longer matches the {name}")

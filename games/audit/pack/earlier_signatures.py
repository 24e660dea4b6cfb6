"""Holds a pack to what was signed before it: the house's seals, and an auditor's earlier pack."""

import json
from bisect import bisect_right
from collections.abc import Iterable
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
        # Entries that were signed earlier and are yet to come: their hashes, and what holds each.
        self.awaited: dict[tuple[str, int], list[tuple[str, str]]] = {}
        # The balances after some of those entries, as the earlier pack has them.
        self.balances: dict[tuple[str, int], int] = {}
        self.seal_edges: set[str] = set()
        self._read_seals()
        self.rounds = _Digests(self.seals, self.start)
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
            self.balances = {(name, last): held for name, last, held in earlier.closings()}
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
        log = ((row[0], format.log_mark(row)) for row in self.pack.rows(format.STAFF_LOG))
        self._check_digests("staff_log", log, self.seals)
        self.rounds.check("rounds")

    def check_registers(self) -> None:
        seals = [seal for seal in self.seals if "registers" in seal]
        if seals and not self.pack.has_registers:
            raise BooksFault("its seals cover shifts, exclusions and more, which the pack lacks")
        for name in format.REGISTERS if seals else ():
            marks = ((row[0], format.log_mark(row)) for row in self.pack.register(name))
            self._check_digests(name, marks, [seal | seal["registers"] for seal in seals])
        for seal in seals[:1]:
            for name, sealed in seal["in_force"].items() if seal["until"] == self.start else ():
                carried = self.pack.register_marks(name, end=self.start)
                if format.Digest(mark for _, mark in carried).value() != sealed:
                    raise BooksFault(f"{name} does not open with what was sealed as being in force")

    def check_earlier_rows(self) -> None:
        if self.earlier:
            span = self.start, self.end
            require_within(self.earlier.round_marks(*span), self.pack.round_marks(), "round")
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

    def _check_digests(
        self, part: str, marks: Iterable[tuple[str, str]], seals: list[dict[str, Any]]
    ) -> None:
        digests = _Digests(seals, self.start)
        for at, mark in marks:
            digests.add(at, mark)
        digests.check(part)


class _Digests:
    """Of one kind of row, for each seal. Only one that lies wholly in the period can have one."""

    def __init__(self, seals: list[dict[str, Any]], start: str) -> None:
        self.seals = [seal for seal in seals if seal["since"] >= start]
        self.ends = [seal["until"] for seal in self.seals]
        self.digests = [format.Digest() for _ in self.seals]

    def add(self, at: str, mark: str) -> None:
        place = bisect_right(self.ends, at)
        if place < len(self.seals) and at >= self.seals[place]["since"]:
            self.digests[place].add(mark)

    def check(self, part: str) -> None:
        for seal, digest in zip(self.seals, self.digests, strict=True):
            if digest.value() != seal[part]:
                name = part.replace("_", " ")
                raise BooksFault(f"the seal up to {seal['until']} no longer matches the {name}")

"""The hash chain of an account. Needs no database, so an audit pack is checked by the same code."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

_encode = json.JSONEncoder(separators=(",", ":")).encode


class BooksFault(Exception):
    """The books, or an audit pack, failed verification."""


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


class ChainEntry(NamedTuple):
    """All that an entry's hash covers, in the order in which it is hashed."""

    account: str
    sequence: int
    amount: int
    balance_after: int
    transfer: int
    key: str
    kind: str
    other_account: str
    at: str
    table: int | None
    round: int | None
    player_id: int | None
    actor_id: int | None
    reason: str

    def hash_after(self, previous: str) -> str:
        return hashlib.sha256(_encode((previous, *self)).encode()).hexdigest()


@dataclass(slots=True)
class Head:
    """The state of an account's chain after its latest entry."""

    sequence: int = 0
    balance: int = 0
    hash: str = ""
    at: str = ""

    def advance(self, entry: ChainEntry, claimed_hash: str) -> None:
        if entry.sequence != self.sequence + 1:
            raise _fault(entry, f"expected entry {self.sequence + 1} here")
        if entry.balance_after != self.balance + entry.amount:
            raise _fault(
                entry, f"{self.balance} and {entry.amount} do not make {entry.balance_after}"
            )
        if entry.hash_after(self.hash) != claimed_hash:
            raise _fault(entry, "the hash does not match the entry")
        if entry.at < self.at:
            raise _fault(entry, "it is dated before the entry that it follows")
        self.sequence, self.balance = entry.sequence, entry.balance_after
        self.hash, self.at = claimed_hash, entry.at


def _fault(entry: ChainEntry, what: str) -> BooksFault:
    return BooksFault(f"account {entry.account}, entry {entry.sequence}: {what}")

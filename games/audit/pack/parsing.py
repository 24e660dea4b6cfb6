"""Parses a pack's entries and registers, and checks their form, order and usernames."""

import json
from collections.abc import Iterator, Sequence
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

from ledger.books.chain import BooksFault, ChainEntry

from . import format
from .format import Progress, number
from .manifest import InferredDays, StatedDays
from .reader import Pack, reading

# The actions that log a new account's name.
_OPENINGS = ("open_account", "create_staff")
# The fields that both sides of a transfer share: of a chain entry, and of a row.
_OF_THE_TRANSFER = itemgetter(4, 5, 6, 8, 9, 10, 11, 12, 13)
_CELLS_OF_THE_TRANSFER = itemgetter(4, 8, 9, 10, 11, 12, 16, 17, 18)
_PROGRESS_EVERY = 2000
_NUMBERS = {
    "id",
    "transfer",
    "shift",
    "person",
    "amount",
    "float",
    "expected",
    "counted",
    "recounted",
}
_YES_OR_NO = {"yes", "no", ""}
_CHOICES = {
    "method": {"cash", "card", "bank"},
    "event": {"placed", "lifted"},
    "period": {"day", "week", "month"},
    "in_float": _YES_OR_NO,
    "float_counted": _YES_OR_NO,
}


class Names:
    """Checks that each user id has one name throughout, since entries' hashes cover only ids."""

    def __init__(self) -> None:
        self.by_id: dict[str, str] = {}
        self._ids: dict[str, str] = {}

    def note(self, user_id: str, name: str, where: str) -> None:
        if self.by_id.get(user_id) == name or not (user_id or name):
            return
        if not (user_id and name):
            raise BooksFault(f"{where} has a name without an id, or an id without a name")
        if (known := self.by_id.setdefault(user_id, name)) != name:
            raise BooksFault(f"user {user_id} is {name!r} in {where}, but {known!r} elsewhere")
        if (other := self._ids.setdefault(name, user_id)) != user_id:
            raise BooksFault(f"{name!r} is user {user_id} in {where}, but user {other} elsewhere")

    def note_balance(self, row: Sequence[str], where: str) -> None:
        kind, *ids = row[0].split(":")
        self.note(ids[-1] if kind in ("wallet", "seat", "payable") else "", row[1], where)

    def note_entry(self, row: Sequence[str], where: str) -> None:
        player_id, actor_id, *_, player, actor = row[11:]
        self.note(player_id, player, where)
        self.note(actor_id, actor, where)

    def note_round(self, line: dict[str, Any], where: str) -> None:
        for seat in line["seats"]:
            self.note(str(seat["player"]), seat["name"], where)
        for read in line.get("by_hand", ()):
            self.note(str(read["dealer"]), read["dealer_name"], where)
            self.note(str(read.get("approved_by", "")), read.get("approver_name", ""), where)

    def note_log_line(self, row: Sequence[str], where: str) -> None:
        _, _, actor_id, actor, action, subject, *_, after = row
        self.note(actor_id, actor, where)
        if action in _OPENINGS:
            self.note(subject.removeprefix("user:"), json.loads(after)["name"], where)

    def note_pack(self, pack: Pack, where: str) -> None:
        """Note every name in a pack. Rounds are skipped, since each player also has an account."""
        for name, note in (
            (format.BALANCES, self.note_balance),
            (format.EARLIER_ENTRIES, self.note_entry),
            (format.ENTRIES, self.note_entry),
            (format.STAFF_LOG, self.note_log_line),
        ):
            for row in pack.rows(name):
                note(row, where)


def read_entries(
    pack: Pack,
    name: str,
    days: StatedDays | InferredDays,
    names: Names,
    progress: Progress | None = None,
) -> Iterator[tuple[ChainEntry, str, str, str]]:
    """Yield each chain entry with its previous hash, its own hash and its gaming day."""
    stated, checked = pack.manifest["files"][name]["rows"], None
    for count, row in enumerate(pack.rows(name), 1):
        account, sequence, amount, after, transfer, key, kind, other, at = row[:9]
        try:
            own = (
                number(sequence) if sequence else None,
                number(amount) if amount else None,
                number(after) if after else None,
            )
            # A transfer's second side repeats these cells, so they are checked once.
            if (cells := _CELLS_OF_THE_TRANSFER(row)) != checked:
                ids: Any = [number(cell) if cell else None for cell in (transfer, *row[9:13])]
                where = f"transfer {ids[0]}"
                days.check(at, row[16], where)
                names.note_entry(row, where)
                checked = cells
        except Exception:
            with reading(f"{name}, row {count}"):
                raise
        entry = ChainEntry._make((account, *own, ids[0], key, kind, other, at, *ids[1:], row[13]))
        yield entry, row[14], row[15], row[16]
        if count % _PROGRESS_EVERY == 0 and progress and isinstance(stated, int):
            progress(count / max(stated, count))


def are_two_sides(out: ChainEntry, into: ChainEntry) -> bool:
    mirrored = (out.other_account, out.account, -out.amount)
    alike = _OF_THE_TRANSFER(out) == _OF_THE_TRANSFER(into)
    return alike and mirrored == (into.account, into.other_account, into.amount)


def read(pack: Pack, name: str, names: Names) -> Iterator[SimpleNamespace]:
    """Yield a register's rows. An empty number is None, and a user has columns `X_id` and `X`."""
    columns, last = format.COLUMNS[name], ("", 0, "")
    for cells in pack.register(name):
        where, row = f"{name}, row {pack.rows_read[name]}", SimpleNamespace()
        text = dict(zip(columns, cells, strict=True))
        for column, cell in text.items():
            if column.endswith("_id"):
                names.note(cell, text[column.removesuffix("_id")], where)
            if cell and column.rpartition("_")[2] in ("at", "since", "until"):
                format.moment(cell)
            if cell not in _CHOICES.get(column, (cell,)):
                raise BooksFault(f"{where}: its {column} is unknown")
            is_number = column in _NUMBERS or column.endswith("_id")
            setattr(row, column, (format.number(cell) if cell else None) if is_number else cell)
        if name in format.REGISTERS and (cells[0] or name != format.SHIFTS):
            # Each kind of request has its own ids. A hold may be placed and lifted in one instant.
            place = cells[0], format.number(cells[1]), cells[2] if name == format.REQUESTS else ""
            if not cells[0] or place < last or (place == last and name != format.HOLDS):
                raise BooksFault(f"{where} is out of order")
            last = place
        yield row

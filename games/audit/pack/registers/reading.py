"""Reads a register out of a pack, holding each row to its form, its order and its names."""

from collections.abc import Iterator
from types import SimpleNamespace

from ledger.books.chain import BooksFault

from .. import format
from ..names import Names
from ..reader import Pack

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
_TIMES = {"at", "until", "opened_at", "counted_at", "staff_since", "staff_until", "linked_at"}
_YES_OR_NO = {"yes", "no", ""}
_CHOICES = {
    "method": {"cash", "card", "bank"},
    "event": {"placed", "lifted"},
    "period": {"day", "week", "month"},
    "in_float": _YES_OR_NO,
    "float_counted": _YES_OR_NO,
}


def read(pack: Pack, name: str, names: Names) -> Iterator[SimpleNamespace]:
    """A number that is absent is None. A person is both `X_id` and `X`."""
    columns, last = format.COLUMNS[name], ("", 0)
    for cells in pack.register(name):
        where, row = f"{name}, row {pack.rows_read[name]}", SimpleNamespace()
        text = dict(zip(columns, cells, strict=True))
        for column, cell in text.items():
            if column.endswith("_id"):
                names.note(cell, text[column.removesuffix("_id")], where)
            if column in _TIMES and cell:
                format.moment(cell)
            if cell not in _CHOICES.get(column, (cell,)):
                raise BooksFault(f"{where}: its {column} is unknown")
            is_number = column in _NUMBERS or column.endswith("_id")
            setattr(row, column, (format.number(cell) if cell else None) if is_number else cell)
        if name in format.REGISTERS and (cells[0] or name != format.SHIFTS):
            # A hold may be placed and lifted in one instant.
            place = cells[0], format.number(cells[1])
            if not cells[0] or place < last or (place == last and name != format.HOLDS):
                raise BooksFault(f"{where} is out of order")
            last = place
        yield row

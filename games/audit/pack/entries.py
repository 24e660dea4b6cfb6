"""Reads a pack's entries as links, holding each to its gaming day and its names."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from ledger.books.chain import Link

from .days import InferredDays, StatedDays
from .format import Progress, number
from .names import Names
from .reader import Pack, reading

# All that both sides of a transfer have alike: of a link, and of a row.
_OF_THE_TRANSFER = itemgetter(4, 5, 6, 8, 9, 10, 11, 12, 13)
_CELLS_OF_THE_TRANSFER = itemgetter(4, 8, 9, 10, 11, 12, 16, 17, 18)
_PROGRESS_EVERY = 2000


def read_entries(
    pack: Pack,
    name: str,
    days: StatedDays | InferredDays,
    names: Names,
    progress: Progress | None = None,
) -> Iterator[tuple[Link, str, str, str]]:
    """Each link with its previous hash, its own hash and its day."""
    stated, checked = pack.manifest["files"][name]["rows"], None
    for count, row in enumerate(pack.rows(name), 1):
        account, sequence, amount, after, transfer, key, kind, other, at = row[:9]
        try:
            own = (
                number(sequence) if sequence else None,
                number(amount) if amount else None,
                number(after) if after else None,
            )
            # The second side repeats these cells, which need no second look.
            if (cells := _CELLS_OF_THE_TRANSFER(row)) != checked:
                ids: Any = [number(cell) if cell else None for cell in (transfer, *row[9:13])]
                where = f"transfer {ids[0]}"
                days.check(at, row[16], where)
                names.note_entry(row, where)
                checked = cells
        except Exception:
            with reading(f"{name}, row {count}"):
                raise
        link = Link._make((account, *own, ids[0], key, kind, other, at, *ids[1:], row[13]))
        yield link, row[14], row[15], row[16]
        if count % _PROGRESS_EVERY == 0 and progress and isinstance(stated, int):
            progress(count / max(stated, count))


def are_two_sides(out: Link, into: Link) -> bool:
    mirrored = (out.other_account, out.account, -out.amount)
    alike = _OF_THE_TRANSFER(out) == _OF_THE_TRANSFER(into)
    return alike and mirrored == (into.account, into.other_account, into.amount)

"""CSV that a spreadsheet opens safely: text stays text, and numbers stay numbers."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

# A cell that starts like a formula gets an apostrophe. So does one that starts with an
# apostrophe, which makes the escape reversible.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "\n", "'", "＝", "＋", "－", "＠")


def escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_RISKY) else cell


def unescape(cell: str) -> str:
    return cell.removeprefix("'")


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """UTF-8 with one byte-order mark, without which Excel garbles other scripts."""
    yield "\ufeff".encode()
    remaining = iter(rows)
    batch: list[Sequence[Any]] = [header]
    while batch:
        text = io.StringIO()
        csv.writer(text).writerows([escape(cell) for cell in row] for row in batch)
        yield text.getvalue().encode()
        batch = list(islice(remaining, 500))

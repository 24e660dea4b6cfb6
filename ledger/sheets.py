"""CSV that a spreadsheet opens safely: text stays text, and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

# A cell that starts like a formula gets an apostrophe. So does one that starts with an
# apostrophe, which makes the escape reversible.
# Spaces and quotes before the sign hide nothing, since a spreadsheet may strip them.
_FORMULA = r"""[\s'"]*[-=+@＝＋－＠]"""
_RISKY_START = re.compile(rf"['\t\r\n]|{_FORMULA}")
# Where semicolons or tabs part the columns, our quotes count for nothing, and a new cell starts
# after each of these.
_RISKY_BREAK = re.compile(rf"[;\t\r\n](?={_FORMULA})")
_ESCAPED_BREAK = re.compile(rf"([;\t\r\n])'(?={_FORMULA})")


def escape(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = _RISKY_BREAK.sub(lambda found: f"{found[0]}'", cell)
    return f"'{text}" if _RISKY_START.match(cell) else text


def unescape(cell: str) -> str:
    return _ESCAPED_BREAK.sub(r"\1", cell.removeprefix("'")) if "'" in cell else cell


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

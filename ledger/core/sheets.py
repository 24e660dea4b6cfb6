"""CSV that a spreadsheet opens safely: text stays text, and numbers stay numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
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
# Text with none of these needs neither quotes nor an escape, unless it starts with a minus.
_SPECIAL = ",\"'\t\r\n;=+@＝＋－＠"
_STARTS_WITH_MINUS = re.compile(r"\0\s*-")
_NEEDS_QUOTES = re.compile('[,"\r\n]')
_PLAIN_TYPES = {int, Decimal, date, datetime, type(None)}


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
        yield _lines(batch).encode()
        batch = list(islice(remaining, 500))


def _lines(rows: list[Sequence[Any]]) -> str:
    """As the `csv` module writes them, but with one look at each column and not at each cell."""
    if len(set(map(len, rows))) > 1:
        return "".join(_lines([row]) for row in rows)
    if not rows[0]:
        return "\r\n" * len(rows)
    columns = map(_cells, zip(*rows, strict=True))
    return "".join([(",".join(row) or '""') + "\r\n" for row in zip(*columns, strict=True)])


def _cells(column: Sequence[Any]) -> Sequence[str]:
    types = set(map(type, column))
    cells = column if types == {str} else ["" if cell is None else str(cell) for cell in column]
    if types <= _PLAIN_TYPES:
        return cells
    text = "\0" + "\0".join(cells)
    if any(sign in text for sign in _SPECIAL) or _STARTS_WITH_MINUS.search(text):
        return ["" if cell is None else _quoted(str(escape(cell))) for cell in column]
    return cells


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

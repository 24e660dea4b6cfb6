"""A worksheet that writes a row at a time. XlsxWriter's own way, by cell, takes far longer."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from html import escape
from typing import Any

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

_MOST_DIGITS, _MOST_CHARACTERS = 15, 32_767
_DAY_ZERO = datetime.combine(date(1899, 12, 30), time())
# What XML cannot hold is written as `_x0001_`, and so is the first sign of text that looks so.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_letters = cache(xl_col_to_name)


class RowSheet(Worksheet):  # type: ignore[misc]
    """For a workbook in `constant_memory` mode, whose sheets keep their rows in a file."""

    def append(self, line: int, row: Sequence[Any], styles: Mapping[type, str]) -> None:
        """Lines count from 1. `styles` has the result of `style_of` for some types of cell."""
        cells = [
            f'<c r="{_letters(column)}{line}"{styles.get(type(cell), "")}{_content(cell)}</c>'
            for column, cell in enumerate(row)
            if cell is not None and cell != ""
        ]
        if cells:
            self.fh.write(f'<row r="{line}">{"".join(cells)}</row>')
            self._check_dimensions(line - 1, 0)
            self._check_dimensions(line - 1, len(row) - 1)


def style_of(look: Any) -> str:
    return f' s="{look._get_xf_index()}"'


def _content(cell: Any) -> str:
    """By its type, so that `=1+1` is never a formula."""
    if isinstance(cell, str):
        return _text(cell)
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        return f"><v>{(moment - _DAY_ZERO) / timedelta(days=1)}</v>"
    if isinstance(cell, (int, Decimal, float)) and _fits(cell):
        return f"><v>{cell:.16G}</v>"
    return _text(str(cell))


def _fits(number: int | Decimal | float) -> bool:
    """Whether a spreadsheet would keep all the digits that matter."""
    if isinstance(number, float) or len(str(number)) <= _MOST_DIGITS:
        return True
    return len(Decimal(number).as_tuple().digits) <= _MOST_DIGITS


@lru_cache(maxsize=1024)
def _text(text: str) -> str:
    kept = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:_MOST_CHARACTERS])
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(kept, quote=False)}</t></is>'

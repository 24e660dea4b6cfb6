"""XLSX in which text stays text, and numbers stay numbers."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, NamedTuple

import xlsxwriter

from .money import currency
from .worksheets import RowSheet, style_of

SHEET_ROWS = 1_048_576


class Sheet(NamedTuple):
    # With none, sheets are numbered.
    title: str
    head: Sequence[str]
    body: Iterable[Sequence[Any]]


def write_workbook(
    file: Path | IO[bytes],
    head: Sequence[str],
    body: Iterable[Sequence[Any]],
    sheet_rows: int = SHEET_ROWS,
) -> None:
    write_sheets(file, [Sheet("", head, body)], sheet_rows=sheet_rows)


def write_sheets(
    file: Path | IO[bytes], sheets: Iterable[Sheet], caption: str = "", sheet_rows: int = SHEET_ROWS
) -> None:
    # It leaves its working files behind when it fails, so they go beside a draft and with it.
    options = {"tmpdir": file.parent} if isinstance(file, Path) else {}
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True, **options}) as book:
        decimals = f".{'0' * currency().digits}".rstrip(".")
        looks = {Decimal: f"#,##0{decimals}", datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}
        looks[float] = "#,##0.00"
        styles = {kind: style_of(book.add_format({"num_format": f})) for kind, f in looks.items()}
        bold = style_of(book.add_format({"bold": True, "text_wrap": True}))
        for title, head, body in sheets:
            line, count = sheet_rows, 0
            for row in body:
                if line == sheet_rows:
                    name = title[:31] if not count else title and f"{title[:27]} {count + 1}"
                    sheet, line, count = _add_sheet(book, name, len(head), caption), 1, count + 1
                    sheet.append(line, [str(heading) for heading in head], {str: bold})
                line += 1
                sheet.append(line, row, styles)


def _add_sheet(book: Any, name: str, columns: int, caption: str) -> Any:
    """It prints one page wide, with its headings on each."""
    sheet = book.add_worksheet(name or None, RowSheet)
    sheet.set_column(0, columns - 1, 19)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header(f"&L{caption[:100].replace('&', '&&')}&C&A&R&P / &N")
    return sheet

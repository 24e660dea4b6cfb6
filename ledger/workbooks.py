"""XLSX in which text stays text, and numbers stay numbers."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, NamedTuple

import xlsxwriter

from .money import currency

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
    """Each cell is written as its type: XlsxWriter's own guess would make `=1+1` a formula."""
    # It leaves its working files behind when it fails, so they go beside a draft and with it.
    options = {"tmpdir": file.parent} if isinstance(file, Path) else {}
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True, **options}) as book:
        decimals = f".{'0' * currency().digits}".rstrip(".")
        looks = {Decimal: f"#,##0{decimals}", datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}
        looks[float] = "#,##0.00"
        styles = {kind: book.add_format({"num_format": look}) for kind, look in looks.items()}
        bold = book.add_format({"bold": True, "text_wrap": True})
        for title, head, body in sheets:
            sheet, line, count = None, sheet_rows, 0
            for row in body:
                if line == sheet_rows:
                    name = title[:31] if not count else title and f"{title[:27]} {count + 1}"
                    sheet, line, count = _add_sheet(book, name, len(head), caption), 1, count + 1
                    sheet.write_row(0, 0, head, bold)
                for column, cell in enumerate(row):
                    if cell is not None and cell != "":
                        _write_cell(sheet, line, column, cell, styles.get(type(cell)))
                line += 1


def _add_sheet(book: Any, name: str, columns: int, caption: str) -> Any:
    """It prints one page wide, with its headings on each."""
    sheet = book.add_worksheet(name or None)
    sheet.set_column(0, columns - 1, 19)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header(f"&L{caption[:100].replace('&', '&&')}&C&A&R&P / &N")
    return sheet


def _write_cell(sheet: Any, line: int, column: int, cell: Any, style: Any) -> None:
    if isinstance(cell, date):
        sheet.write_datetime(line, column, cell, style)
    elif isinstance(cell, float) or (
        isinstance(cell, int | Decimal) and len(Decimal(cell).as_tuple().digits) <= 15
    ):
        sheet.write_number(line, column, cell, style)
    elif str(cell).startswith("<r>"):
        # XlsxWriter would take this for rich-text markup of its own, and copy it in unescaped.
        sheet.write_rich_string(line, column, cell[0], cell[1], cell[2:])
    else:  # Text, or a number with more digits than a spreadsheet keeps.
        sheet.write_string(line, column, str(cell))

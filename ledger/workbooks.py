"""XLSX in which text stays text, and numbers stay numbers."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import xlsxwriter

from .money import currency

SHEET_ROWS = 1_048_576


def write_workbook(
    file: Path | IO[bytes],
    head: Sequence[str],
    body: Iterable[Sequence[Any]],
    sheet_rows: int = SHEET_ROWS,
) -> None:
    """Each cell is written as its type: XlsxWriter's own guess would make `=1+1` a formula."""
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        decimals = f".{'0' * currency().digits}".rstrip(".")
        looks = {Decimal: f"#,##0{decimals}", datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}
        styles = {kind: book.add_format({"num_format": look}) for kind, look in looks.items()}
        bold, sheet, line = book.add_format({"bold": True}), None, sheet_rows
        for row in body:
            if sheet is None or line == sheet_rows:
                sheet, line = book.add_worksheet(), 1
                sheet.set_column(0, len(head) - 1, 19)
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, head, bold)
            for column, cell in enumerate(row):
                if cell is not None and cell != "":
                    _write_cell(sheet, line, column, cell, styles.get(type(cell)))
            line += 1


def _write_cell(sheet: Any, line: int, column: int, cell: Any, style: Any) -> None:
    if isinstance(cell, date):
        sheet.write_datetime(line, column, cell, style)
    elif isinstance(cell, int | Decimal) and len(Decimal(cell).as_tuple().digits) <= 15:
        sheet.write_number(line, column, cell, style)
    elif str(cell).startswith("<r>"):
        # XlsxWriter would take this for rich-text markup of its own, and copy it in unescaped.
        sheet.write_rich_string(line, column, cell[0], cell[1], cell[2:])
    else:  # Text, or a number with more digits than a spreadsheet keeps.
        sheet.write_string(line, column, str(cell))

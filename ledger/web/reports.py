"""A report is a list of sections. Each is a table on its page, and a sheet in its workbook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.http import FileResponse
from django.utils.html import format_html
from rest_framework import serializers

from ..controls import oversight
from ..core.sheets import Sheet, write_sheets
from ..models import User
from .columns import Column, Number
from .fields import Days

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Day(Column):
    style = "time"
    form = "%a %-d %b %Y"

    def show(self, value: date) -> str:
        return value.strftime(self.form)

    def cells(self, row: Any) -> list[Any]:
        return [self.value(row)]


class Month(Day):
    form = "%B %Y"


class Sentence(Column):
    style = "sentence"


class Fraction(Number):
    def show(self, value: float) -> str:
        return f"{value:,.2f}"

    def cells(self, row: Any) -> list[Any]:
        return [self.value(row)]


class Tie(Column):
    def show(self, value: bool) -> str:
        tone, word = ("gain", "Agrees") if value else ("loss", "Differs")
        return format_html('<span class="{}">{}</span>', tone, word)

    def cells(self, row: Any) -> list[Any]:
        return ["Agrees" if self.value(row) else "Differs"]


@dataclass
class Section:
    """`console/reports/section.html` shows one. A column reads a dict's keys as attributes."""

    title: str
    columns: Sequence[Column]
    rows: Iterable[Any]
    empty: str = "No activity"
    note: str = ""

    def __post_init__(self) -> None:
        self.rows = [SimpleNamespace(**r) if isinstance(r, Mapping) else r for r in self.rows]

    def head(self) -> list[tuple[str, str]]:
        return [(column.style, column.short_description) for column in self.columns]

    def shown(self) -> list[list[tuple[str, Any]]]:
        return [[(column.style, column(row)) for column in self.columns] for row in self.rows]

    def sheet(self) -> Sheet:
        head = [heading for column in self.columns for heading in column.headings()]
        body = [[cell for column in self.columns for cell in column.cells(r)] for r in self.rows]
        return Sheet(self.title, head, body or [[self.empty]])


class Formats(serializers.Serializer):
    format = serializers.CharField(
        required=False, allow_blank=True, help_text="`xlsx` gives a workbook in place of JSON."
    )


class ReportDays(Formats, Days):
    pass


def or_workbook(shape: Any) -> dict[Any, Any]:
    """What an operation that takes `Formats` gives, for the schema."""
    return {200: shape, (200, XLSX): bytes}


def wants_workbook(query: Mapping[str, Any]) -> bool:
    return str(query.get("format", "")).lower() == "xlsx"


def workbook(reader: object, report: str, days: object, sections: list[Section]) -> FileResponse:
    """Logged, if the reader is a member of staff. `days` ends the file's name."""
    name = f"{report}-{days}"
    if isinstance(reader, User):
        oversight.log(reader, "download", f"report:{report}", after={"file": f"{name}.xlsx"})
    file = TemporaryFile()  # noqa: SIM115  # The response closes it.
    write_sheets(file, [each.sheet() for each in sections], f"{settings.CASINO_NAME}: {name}")
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.xlsx", content_type=XLSX)

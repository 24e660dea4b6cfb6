"""Files sent as responses."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

from django.http import FileResponse
from django.utils import timezone

from ..books import accounts
from ..core.days import Period
from ..core.money import currency, in_units
from ..core.sheets import csv_chunks, write_workbook

_CSV = "text/csv; charset=utf-8"
_TEXT = "text/plain; charset=utf-8"
TEXT_SCHEMA = {(200, "text/plain"): str}
CSV_SCHEMA = {(200, "text/csv"): str}


def csv_response(name: str, chunks: Iterator[bytes]) -> FileResponse:
    return text_response(name, chunks, _CSV)


def text_response(name: str, chunks: Iterable[bytes], kind: str = _TEXT) -> FileResponse:
    """Written whole first, so that a slow reader holds no thread and no connection."""
    file = TemporaryFile()  # noqa: SIM115  # The response closes it.
    file.writelines(chunks)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type=kind)


def sheet_response(
    name: str, form: str, head: Sequence[str], rows: Iterable[Sequence[Any]]
) -> FileResponse:
    """`form` is csv or xlsx."""
    if form == "csv":
        return csv_response(f"{name}.csv", csv_chunks(head, rows))
    file = TemporaryFile()  # noqa: SIM115  # The response closes it.
    # A workbook of no rows would have no headings either.
    remaining = iter(rows)
    write_workbook(file, head, chain([next(remaining, ())], remaining))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.xlsx")


def file_response(name: str, file: IO[bytes], size: int) -> FileResponse:
    response = FileResponse(file, as_attachment=True, filename=name)
    response["Content-Length"] = size
    response.block_size = 1 << 16
    return response


def statement_csv(player_id: int, period: Period) -> FileResponse:
    opening, closing, entries = accounts.statement(player_id, period)
    code = currency().code

    def rows() -> Iterator[tuple[Any, ...]]:
        yield None, "opening balance", None, in_units(opening), None, None, None
        for entry in entries.iterator():
            transfer, at = entry.transfer, timezone.localtime(entry.at).isoformat(" ", "seconds")
            money = in_units(entry.amount), in_units(entry.balance_after)
            yield at, transfer.kind, *money, transfer.table_id, transfer.round_id, transfer.reason
        yield None, "closing balance", None, in_units(closing), None, None, None

    header = ("time", "kind", f"amount ({code})", f"balance ({code})", "table", "round", "reason")
    return csv_response(f"statement-{period}.csv", csv_chunks(header, rows()))

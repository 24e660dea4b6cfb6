"""Computes the digests that a seal stores of the rows in its span.

Consecutive seals are computed together, so a day costs the same queries however many seals it has.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Min

from ledger.books.chain import utc_text
from ledger.books.verify import CHUNK
from ledger.core.days import Span
from ledger.models import Entry, LogLine

from ..models import Round
from . import records
from .pack import format, registers
from .pack.reader import reading

# A part takes consecutive spans, and returns one value for each.
Part = Callable[[Sequence[Span]], list[dict[str, Any]]]


def _heads(spans: Sequence[Span]) -> list[dict[str, Any]]:
    """The last sequence number and hash of each account that moved."""
    found: list[dict[str, Any]] = [{} for _ in spans]
    ends = [span.until for span in spans]
    entries = Entry.objects.filter(**_whole(spans).on("at")).order_by("at", "sequence")
    columns = entries.values_list("at", "account__name", "sequence", "hash")
    for at, name, *head in columns.iterator(CHUNK):
        found[bisect_right(ends, at)][name] = head
    return found


def _rounds(spans: Sequence[Span]) -> list[dict[str, Any]]:
    lines = records.round_lines(*_whole(spans))
    marks = ((line["ended_at"], format.round_mark(line)) for line in lines)
    with reading("a stored round"):
        return format.SpanDigests(_as_text(spans), marks).values()


def _rows(read: Callable[[Span], registers.Rows], spans: Sequence[Span]) -> list[dict[str, Any]]:
    with reading("a stored log line or register"):
        return format.SpanDigests(_as_text(spans), format.timed_marks(read(_whole(spans)))).values()


def _registers(spans: Sequence[Span]) -> list[dict[str, Any]]:
    by_name = {name: _rows(read, spans) for name, read in registers.WITHIN.items()}
    return [dict(zip(by_name, each, strict=True)) for each in zip(*by_name.values(), strict=True)]


PARTS: dict[str, Part] = {
    "heads": _heads,
    "rounds": _rounds,
    "staff_log": partial(_rows, lambda span: records.log_rows(*span)),
    "registers": _registers,
}


def _as_text(spans: Sequence[Span]) -> list[tuple[str, str]]:
    return [(utc_text(since), utc_text(until)) for since, until in spans]


def _whole(spans: Sequence[Span]) -> Span:
    return Span(spans[0].since, spans[-1].until)


def in_force(moment: datetime) -> dict[str, Any]:
    """Return digests of the exclusions, limits and holds that were in force at this moment."""
    return {
        name: format.Digest(map(format.row_mark, read(moment))).value()
        for name, read in registers.IN_FORCE.items()
    }


def first_row(span: Span) -> datetime | None:
    """The time of the span's first row of any kind that seals cover. Run it in a snapshot."""
    times = [
        model.objects.filter(**span.on(column)).aggregate(at=Min(column))["at"]
        for model, column in ((Entry, "at"), (LogLine, "at"), (Round, "ended_at"))
    ]
    for read in registers.WITHIN.values():
        earlier = Span(span.since, min(filter(None, times), default=span.until))
        times += [datetime.fromisoformat(row[0]) for row in read(earlier)]
    return min(filter(None, times), default=None)

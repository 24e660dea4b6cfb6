"""Stores the totals of days that have ended, and computes those of any other day on demand."""

import time
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from django.db.models import Count, Max, Min, QuerySet

from ledger.books import house
from ledger.books.chain import BooksFault
from ledger.core import clock
from ledger.core.days import ONE_DAY, Period, Span, calendar
from ledger.core.db.commits import snapshot, wait_for_writers
from ledger.models import Entry

from ...models import DayTotal, Round
from .counting import PARTS, UNCOUNTED, Row

# For a longer period, the days before and after all activity are left out.
_LISTED_WHOLE = 10 * 366 * ONE_DAY


def by_day(part: str, period: Period, **only: Any) -> dict[date, list[Row]]:
    """Return one part's rows by day, perhaps without idle days. Call it inside a snapshot.

    `only` narrows the days that have to be computed. Stored days are returned unfiltered.
    """
    found = {
        day: total.rows
        for total in _ended().filter(part=part, **period.on("since"))
        if (day := _day_of(total.span))
    }
    day, end = period.edges
    while day < end:
        if day not in found:
            busy = _next_busy_day(calendar().start_of(day))
            if busy is None or busy >= end:
                break
            if (day := busy) not in found:
                found[day] = PARTS[part](calendar().span_of(day), **only)
        day += ONE_DAY
    return dict(sorted(found.items()))


def rows(part: str, period: Period, **only: Any) -> list[Row]:
    return [row for found in by_day(part, period, **only).values() for row in found]


def held_at(moment: datetime) -> list[Row]:
    """Return the balances at `moment`, which must be the start or end of a gaming day."""
    stored = _ended().filter(part="held", until=moment).first()
    return stored.rows if stored else PARTS["held"](Span(moment, moment))


def days_listed(first: date, last: date) -> list[date]:
    Period(first, last)
    if last - first > _LISTED_WHOLE:
        now = clock.now()
        latest = calendar().day_of(max(now, Entry.objects.aggregate(at=Max("at"))["at"] or now))
        last = max(first, min(last, latest))
        first = min(last, _next_busy_day(calendar().start_of(first)) or last)
    return [first + n * ONE_DAY for n in range((last - first).days + 1)]


def unstored(period: Period, now: datetime) -> list[date]:
    """The ended days whose totals are yet to be stored, newest first."""
    first = _next_busy_day(Period().start)
    if first is None:
        return []
    first, end = max(first, period.edges[0]), min(calendar().day_of(now), period.edges[1])
    totals = DayTotal.objects.filter(part__in=list(PARTS), **period.on("since"))
    whole = totals.values_list("since", "until").annotate(n=Count("*")).filter(n=len(PARTS))
    stored = {_day_of(Span(since, until)) for since, until, _ in whole}
    days = (end - n * ONE_DAY for n in range(1, (end - first).days + 1))
    return [day for day in days if day not in stored]


def fill(now: datetime, seconds: float) -> None:
    """Store missing days' totals for up to `seconds`. It reads snapshots, so it blocks nobody."""
    stop = time.monotonic() + seconds
    for day in unstored(Period(), now):
        house.require_its_zone_data()
        span = calendar().span_of(day)
        wait_for_writers(span.until)
        with snapshot():
            have = set(DayTotal.objects.filter(**span._asdict()).values_list("part", flat=True))
            made = [
                DayTotal(part=part, rows=count(span), **span._asdict())
                for part, count in PARTS.items()
                if part not in have
            ]
        # If two workers race, their totals are equal, and the first are kept.
        DayTotal.objects.bulk_create(made, ignore_conflicts=True)
        if time.monotonic() >= stop:
            return


def verify(within: Span | None = None) -> None:
    """Recompute all stored totals, or those of days that ended in a span. Call it in a snapshot."""
    stored = DayTotal.objects.filter(part__in=list(PARTS)).order_by("until", "part")
    if within:
        stored = stored.filter(until__gt=within.since, until__lte=within.until)
    for total in stored.iterator(10):
        counted = PARTS[total.part](total.span)
        if counted != total.rows and not any(_uncounted(total.part, [*counted, *total.rows])):
            day = calendar().day_of(total.since)
            raise BooksFault(f"the stored totals of {day} ({total.part}) are not those of its rows")


def _uncounted(part: str, found: list[Row]) -> Iterator[bool]:
    """Card totals cannot be compared if a round's rules failed to load either time."""
    return (part == "cards" and row["kind"] == UNCOUNTED for row in found)


def _ended() -> QuerySet[DayTotal]:
    return DayTotal.objects.filter(until__lte=clock.now())


def _day_of(span: Span) -> date | None:
    """None if the house has since changed its zone, or the hour at which its days start."""
    day = calendar().day_of(span.since)
    return day if calendar().span_of(day) == span else None


def _next_busy_day(moment: datetime) -> date | None:
    firsts = (
        Entry.objects.filter(at__gte=moment).aggregate(at=Min("at"))["at"],
        Round.objects.filter(ended_at__gte=moment).aggregate(at=Min("ended_at"))["at"],
    )
    return min((calendar().day_of(at) for at in firsts if at), default=None)

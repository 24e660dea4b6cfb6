"""Verifies sealed days again, least recently checked first, within a daily time budget."""

import time
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from django.conf import settings
from django.db.models import F, QuerySet, Sum

from ledger.books.chain import BooksFault
from ledger.core import clock
from ledger.core.days import ONE_DAY, calendar

from .. import metrics
from ..models import Seal, SealCheck
from . import seals


class SealedDay(NamedTuple):
    day: date
    # The id of its first seal.
    first: int
    seals: int
    until: datetime
    # The oldest of its seals' latest checks, or None if any seal is unchecked.
    checked_at: datetime | None
    faults: list[str]


def listed() -> QuerySet[Seal]:
    """The seals, each with `checked_at` and any `fault` that was found then."""
    found = Seal.objects.defer("body", "signature")
    return found.annotate(checked_at=F("last_check__at"), fault=F("last_check__fault"))


def days_until(newest: Seal, count: int) -> list[SealedDay]:
    """This seal's gaming day and those before it, newest first."""
    start = calendar().start_of(seals.day_of(newest) - (count - 1) * ONE_DAY)
    found = Seal.objects.filter(since__range=(start, newest.since)).order_by("-since")
    rows = found.values_list("since", "pk", "until", "last_check__at", "last_check__fault")
    days = []
    for day, group in groupby(rows, lambda row: calendar().day_of(row[0])):
        _, ids, ends, checks, faults = zip(*group, strict=True)
        checked_at = min(checks) if all(checks) else None
        distinct = list(dict.fromkeys(filter(None, reversed(faults))))
        days.append(SealedDay(day, min(ids), len(ids), ends[0], checked_at, distinct))
    return days


def stalest_first(found: QuerySet[Seal]) -> QuerySet[Seal]:
    return found.order_by(F("last_check__at").asc(nulls_first=True), "-until")


def recheck_for(now: datetime, seconds: float) -> None:
    """Recheck days for about `seconds`. The last day is always finished, so it may overrun."""
    stop, today = time.monotonic() + seconds, calendar().span_of(calendar().day_of(now))
    while calendar().day_of(clock.now()) == calendar().day_of(now):
        done = SealCheck.objects.filter(**today.on("at"))
        spent = done.aggregate(seconds=Sum("seconds", default=0))["seconds"]
        if spent >= 60 * settings.CASINO_RECHECK_MINUTES:
            return
        waiting = Seal.objects.exclude(pk__in=done.values("seal")).only("since")
        if (stalest := stalest_first(waiting).first()) is None:
            return
        _recheck(seals.day_of(stalest))
        if time.monotonic() >= stop:
            return


def _recheck(day: date) -> None:
    began = time.monotonic()
    run = list(Seal.objects.filter(**calendar().span_of(day).on("since")).order_by("until"))
    faults = [""] * len(run)
    if of_the_day := _fault_in(run):
        # Find which seals have the fault. If none fails alone, record it on the last.
        faults = [_fault_in([seal]) for seal in run]
        faults[-1] = faults[-1] if any(faults) else of_the_day
        metrics.ledger_checks.labels("fault").inc()
    for fault in filter(None, faults):
        seals.alert("A day that was sealed no longer verifies", fault)
    checks = [seals.check_of(seal, fault) for seal, fault in zip(run, faults, strict=True)]
    checks[-1].seconds = time.monotonic() - began
    SealCheck.objects.bulk_create(
        checks,
        update_conflicts=True,
        unique_fields=["seal"],
        update_fields=["at", "seconds", "fault"],
    )


def _fault_in(run: list[Seal]) -> str:
    try:
        seals.recheck(run)
    except BooksFault as fault:
        return str(fault)
    return ""

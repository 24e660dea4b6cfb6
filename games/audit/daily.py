"""The task that runs every minute to seal, store totals, recheck old seals and raise alerts."""

import threading
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, Max, QuerySet, Sum

from ledger.books.chain import BooksFault, utc_text
from ledger.controls import oversight
from ledger.core import clock
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.core.refusals import Refusal
from ledger.models import LogLine

from .. import metrics
from ..models import DayClose, Seal, SealCheck
from . import seals, totals
from .reports import chance

# The task is queued every minute, and may take longer than that. While one run is busy with the
# totals or a recheck, the next ones still seal.
_sealing, _reviewing = threading.Lock(), threading.Lock()
# Set when a day's end is sealed. The next review then checks returns and real cards.
_day_ended = threading.Event()
# The time limit for storing totals, and also for rechecks. The next run does what is left.
RUN_SECONDS = 20
# With the wait for the task's next run, this seals every row within 15 minutes.
SEAL_EVERY = timedelta(minutes=10)
# A row gets its timestamp before it commits, so a seal ends at least this long ago.
_SETTLING = timedelta(seconds=30)
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


def close_day(now: datetime) -> None:
    for lock, work in ((_sealing, _seal_what_is_due), (_reviewing, _review)):
        if not lock.acquire(blocking=False):
            return
        try:
            work(now)
        finally:
            lock.release()


def _seal_what_is_due(now: datetime) -> None:
    try:
        if _seal(calendar().start_of(calendar().day_of(now))):
            _day_ended.set()
        _seal_recent_rows(now)
    except Refusal as refusal:
        message = f"The books are not being sealed. {refusal.message}"
        oversight.alert("books", "unsealed", message)
    else:
        oversight.withdraw_alert("books", "unsealed", "The books are being sealed again.")


def _review(now: datetime) -> None:
    today, day_ended = calendar().day_of(now), _day_ended.is_set()
    if day_ended:
        _day_ended.clear()
    totals.fill(now, RUN_SECONDS)
    if day_ended:
        yesterday = today - ONE_DAY
        chance.alert_about_returns(Period(today - chance.RETURNS_DAYS * ONE_DAY, yesterday))
        chance.alert_about_cards(Period(today - chance.CARDS_DAYS * ONE_DAY, yesterday))
    recheck_for(now, RUN_SECONDS)


def _seal_recent_rows(now: datetime) -> None:
    """Seal new rows every ten minutes, and a sign-off at once. With no new rows, do nothing."""
    last = seals.last_until()
    if last and last > now + SEAL_EVERY:
        raise Refusal(
            "sealed_ahead",
            f"The last seal ends at {utc_text(last)}, which is in the future. Check the"
            " database's clock, and run `casino verify_ledger`.",
        )
    settled = now - _SETTLING
    due = settled - (settled - _EPOCH) % SEAL_EVERY
    if signed := DayClose.objects.filter(signed_at__lt=now).aggregate(at=Max("signed_at"))["at"]:
        due = max(due, signed + timedelta.resolution)
    if (last is None or last < due) and seals.covered_until(due) < due:
        _seal(due)


def _seal(until: datetime) -> bool:
    """Return whether there was anything to seal, even if it had a fault."""
    last = seals.last_until()
    if (last and last >= until) or not LogLine.objects.filter(at__lt=until).exists():
        return False
    with suppress(BooksFault):  # `seal_until` has raised an alert.
        seals.seal_until(until)
    return True


def checked_seals() -> QuerySet[Any]:
    """Return the seals, each with `checked_at` and any `fault` found then."""
    found = Seal.objects.defer("body", "signature")
    return found.annotate(checked_at=F("last_check__at"), fault=F("last_check__fault"))


def stalest_first(found: QuerySet[Seal]) -> QuerySet[Seal]:
    return found.order_by(F("last_check__at").asc(nulls_first=True), "-until")


def recheck_for(now: datetime, seconds: float) -> None:
    """Verify sealed days again, least recently checked first, within the daily time budget.

    It stops after `seconds`, but always finishes the day that it has begun.
    """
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

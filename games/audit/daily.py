"""The task that runs every minute to seal, store totals, recheck old seals and raise alerts."""

import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.db.models import Max

from ledger.books.chain import BooksFault, utc_text
from ledger.controls import oversight
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.core.refusals import Refusal
from ledger.models import LogLine

from ..models import DayClose
from . import rechecks, seals
from .reports import real_cards, returns
from .totals import store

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
    store.fill(now, RUN_SECONDS)
    if day_ended:
        for watch in (returns, real_cards):
            watch.raise_alerts(Period(today - watch.WATCHED_DAYS * ONE_DAY, today - ONE_DAY))
    rechecks.recheck_for(now, RUN_SECONDS)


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

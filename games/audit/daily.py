"""The books' own upkeep: the seal, the days' totals, the rechecks, and the watch on returns."""

import threading
from datetime import datetime, timedelta

from django.db.models import Max

from ledger import oversight
from ledger.books.chain import BooksFault
from ledger.days import ONE_DAY, Period, calendar
from ledger.models import Alert, LogLine

from .. import metrics
from ..models import DayClose, Seal
from . import rechecks, seals
from .reports import real_cards, returns
from .totals import store

# The task is queued every minute, and may take longer than that.
_working = threading.Lock()
# For storing totals, and again for rechecks. What is left waits for the next minute.
TURN_SECONDS = 20


def close_day(now: datetime) -> None:
    if not _working.acquire(blocking=False):
        return
    try:
        today = calendar().day_of(now)
        day_ended = _seal(calendar().start_of(today))
        _seal_sign_offs(now)
        store.fill(now, TURN_SECONDS)
        if day_ended:
            for watch in (returns, real_cards):
                watch.raise_alerts(Period(today - watch.WATCHED_DAYS * ONE_DAY, today - ONE_DAY))
        if not _fault_waits():
            rechecks.take_turns(now, TURN_SECONDS)
    finally:
        _working.release()


def _seal_sign_offs(now: datetime) -> None:
    """A day is signed off after its own seal, and need not wait for the next day's."""
    signed = DayClose.objects.filter(signed_at__lt=now).aggregate(at=Max("signed_at"))["at"]
    if signed:
        _seal(signed + timedelta.resolution)


def _fault_waits() -> bool:
    """While one waits for a supervisor, finding it again each minute would help nobody."""
    return Alert.objects.filter(kind="books", subject="ledger", resolved_at=None).exists()


def _seal(until: datetime) -> bool:
    """Whether there was anything to seal, sound or not."""
    if (
        Seal.objects.filter(until__gte=until).exists()
        or not LogLine.objects.filter(at__lt=until).exists()
        or _fault_waits()
    ):
        return False
    try:
        seals.seal_until(until)
        metrics.ledger_checks.labels("sound").inc()
    except BooksFault as fault:
        metrics.ledger_checks.labels("fault").inc()
        oversight.alert(
            "books", "ledger", f"The books do not verify, and were not sealed: {fault}."
        )
    return True

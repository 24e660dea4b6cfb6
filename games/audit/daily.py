"""What the house does once a gaming day: verify, seal, and watch the return and real cards."""

import threading
from datetime import datetime

from ledger import oversight
from ledger.books.chain import BooksFault
from ledger.days import ONE_DAY, Period, calendar
from ledger.models import Alert, LogLine

from .. import metrics
from ..models import Seal
from . import seals
from .reports import real_cards, returns

# The task is queued every minute, and may take longer than that.
_working = threading.Lock()


def close_day(now: datetime) -> None:
    today = calendar().day_of(now)
    until = calendar().start_of(today)
    nothing_to_seal = (
        Seal.objects.filter(until__gte=until).exists()
        or not LogLine.objects.filter(at__lt=until).exists()
    )
    # While a fault waits for a supervisor, finding it again each minute would help nobody.
    reported = Alert.objects.filter(kind="books", resolved_at=None).exists()
    if nothing_to_seal or reported or not _working.acquire(blocking=False):
        return
    try:
        returns.raise_alerts(Period(today - returns.WATCHED_DAYS * ONE_DAY, today - ONE_DAY))
        real_cards.raise_alerts(Period(today - real_cards.WATCHED_DAYS * ONE_DAY, today - ONE_DAY))
        seals.seal_until(until)
        metrics.ledger_checks.labels("sound").inc()
    except BooksFault as fault:
        metrics.ledger_checks.labels("fault").inc()
        oversight.alert(
            "books", "ledger", f"The books do not verify, and were not sealed: {fault}."
        )
    finally:
        _working.release()

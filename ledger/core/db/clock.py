"""The house has one clock, which is PostgreSQL's.

One machine sets a deadline and another enforces it, so a wrong clock on either would cut a turn
short, and one that is fast would seal a day before its end. Each process therefore counts on from
what the database last told it. Until then, and on SQLite, it goes by its machine.
"""

import time
from datetime import UTC, datetime
from functools import wraps

from django.utils import timezone

# The database's time less `time.monotonic()`, which setting the machine's clock does not move.
_offset: float | None = None


def install() -> None:
    """Make `timezone.now` tell this time, for Django and its apps too. Before any model loads."""
    machines = timezone.now

    @wraps(machines)
    def now() -> datetime:
        if _offset is None:
            return machines()
        return datetime.fromtimestamp(time.monotonic() + _offset, UTC)

    timezone.now = now


def set_by(told: float, asked_at: float) -> None:
    """The database has just answered a question that was put at this monotonic time.

    It read its clock somewhere between the two. Ours moves only as far as it must to agree with
    that, so a slow answer does not move it at all.
    """
    global _offset
    answered_at = time.monotonic()
    ours = time.time() - answered_at if _offset is None else _offset
    _offset = min(max(ours, told - answered_at), told - asked_at)


def machine_ahead() -> float:
    """By how many seconds this machine's own clock is fast."""
    return 0 if _offset is None else time.time() - time.monotonic() - _offset

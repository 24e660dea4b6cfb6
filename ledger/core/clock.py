"""The current time, by PostgreSQL's clock. Use `now()` in place of Django's `timezone.now()`.

One machine sets a deadline and another enforces it. If each used its own clock, a wrong one could
shorten a turn, or seal a day before its end. So each process keeps time from the database's latest
reading. Before the first reading, and on SQLite, it uses the machine's clock.
"""

import time
from datetime import UTC, datetime

from django.utils import timezone

# The database's time minus `time.monotonic()`, which setting the machine's clock does not move.
_offset: float | None = None


def now() -> datetime:
    if _offset is None:
        return timezone.now()  # noqa: TID251
    return datetime.fromtimestamp(time.monotonic() + _offset, UTC)


def unix_time() -> float:
    """Return the database's time, for comparing with its own clock inside a statement."""
    return time.time() - machine_ahead()


def synchronize(database_time: float, asked_at: float) -> None:
    """Adjust to a time that the database has just returned. `asked_at` is monotonic.

    The database read its clock between `asked_at` and now. Our clock moves only as far as it must
    to agree with that, so a slow answer does not move it at all.
    """
    global _offset
    answered_at = time.monotonic()
    ours = time.time() - answered_at if _offset is None else _offset
    _offset = min(max(ours, database_time - answered_at), database_time - asked_at)


def machine_ahead() -> float:
    """Return how many seconds this machine's own clock is ahead of the database's."""
    return 0 if _offset is None else time.time() - time.monotonic() - _offset

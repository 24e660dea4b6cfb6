"""Tells the house's outages from a player's silence, so that nobody is timed out for the former."""

from datetime import datetime, timedelta
from enum import Enum, auto

from django.db import connection, transaction
from django.utils import timezone

from ..models import Outage, Pulse

BEAT = timedelta(seconds=1)
LONGEST_GAP = timedelta(seconds=3)
# Looked for once a beat, so every stall longer than the longest gap is seen.
_STALL = LONGEST_GAP - BEAT
SWEEP_MISSED = timedelta(seconds=10)


class Turn(Enum):
    FAIR = auto()
    INTERRUPTED = auto()
    # A beat is missing, and it is too soon to tell whether that is an outage.
    UNSURE = auto()


def beat() -> None:
    """Each web process calls this every second."""
    stalled_for, last = _longest_stall(), last_beat()
    # Read just after the database has answered, so that it is a time at which it was up.
    now = timezone.now()
    if stalled_for > _STALL:
        Outage.objects.create(began_at=now - stalled_for, ended_at=now)
    if last and now - last <= LONGEST_GAP:
        # One statement, so that a process that freezes here holds up no other's beat.
        Pulse.objects.filter(pk=Pulse.WEB, at__lt=now).update(at=now)
    else:
        _end_gap()


def _longest_stall() -> timedelta:
    """A process that freezes in mid-move holds up its table, and any thread that wants it."""
    if connection.vendor != "postgresql":
        return timedelta()  # Its one write lock holds up the beat as well.
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT max(clock_timestamp() - state_change) FROM pg_stat_activity"
            " WHERE datname = current_database() AND state = 'idle in transaction'"
            " AND backend_xid IS NOT NULL"
            " AND application_name = current_setting('application_name')"
        )
        return cursor.fetchone()[0] or timedelta()


@transaction.atomic
def _end_gap() -> None:
    pulse = Pulse.objects.select_for_update().filter(pk=Pulse.WEB).first()
    now = timezone.now()
    if pulse is None:
        Pulse.objects.get_or_create(pk=Pulse.WEB, defaults={"at": now})
        Outage.objects.create(began_at=now - timedelta(days=365), ended_at=now)
    elif now > pulse.at:
        if now - pulse.at > LONGEST_GAP:
            Outage.objects.create(began_at=pulse.at, ended_at=now)
        Pulse.objects.filter(pk=Pulse.WEB).update(at=now)


def last_beat() -> datetime | None:
    return Pulse.objects.values_list("at", flat=True).filter(pk=Pulse.WEB).first()


def note_sweep(now: datetime) -> None:
    if not Pulse.objects.filter(pk=Pulse.SWEEP).update(at=now):
        Pulse.objects.get_or_create(pk=Pulse.SWEEP, defaults={"at": now})


def last_sweep() -> datetime | None:
    return Pulse.objects.values_list("at", flat=True).filter(pk=Pulse.SWEEP).first()


def judge(asked_at: datetime, deadline: datetime, now: datetime) -> Turn:
    """Could the house take moves all through this turn? What happened after it does not count."""
    # The pulse is read first: the beat that ends a gap records the outage in the same commit.
    last = last_beat()
    if last is None or Outage.objects.filter(ended_at__gt=asked_at, began_at__lt=deadline).exists():
        return Turn.INTERRUPTED
    if deadline - last <= 1.5 * BEAT:
        return Turn.FAIR
    return Turn.INTERRUPTED if now - last > LONGEST_GAP else Turn.UNSURE

"""Tells the house's outages from a player's silence, so that nobody is timed out for the former."""

from datetime import datetime, timedelta
from enum import Enum, auto

from django.db import transaction
from django.utils import timezone

from ..models import Outage, Pulse

BEAT = timedelta(seconds=1)
LONGEST_GAP = timedelta(seconds=3)
SWEEP_MISSED = timedelta(seconds=10)


class Turn(Enum):
    FAIR = auto()
    INTERRUPTED = auto()
    # A beat is missing, and it is too soon to tell whether that is an outage.
    UNSURE = auto()


@transaction.atomic
def beat() -> None:
    """Each web process calls this every second."""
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

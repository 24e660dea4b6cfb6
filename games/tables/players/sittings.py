"""A player's present spell of play, over all of their tables."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Q, Sum

from ledger.models import User


class Sitting(NamedTuple):
    since: datetime | None
    minutes: int
    net: int


def sitting(player: User, now: datetime) -> Sitting:
    """The present spell of play. Changing tables does not end it; half an hour away does."""
    recent = player.seats.filter(Q(left_at=None) | Q(left_at__gt=now - timedelta(days=2)))
    stays = [(left or now, joined) for joined, left in recent.values_list("joined_at", "left_at")]
    since = None
    for left, joined in sorted(stays, reverse=True):
        if left > (since or now) - timedelta(minutes=30):
            since = min(joined, since or now)
    if since is None:
        return Sitting(None, 0, 0)
    net = player.wagers.filter(ended_at__gte=since).aggregate(net=Sum("net", default=0))["net"]
    return Sitting(since, (now - since) // timedelta(minutes=1), int(net))


def with_reminder(player: User, now: datetime) -> dict[str, Any]:
    return sitting(player, now)._asdict() | {"reminder_minutes": player.reminder_minutes}

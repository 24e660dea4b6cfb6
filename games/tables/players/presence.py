"""Who is at the tables: how long a player has been playing, and which tables are watched."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, Sum

from ledger.books import house
from ledger.core import clock
from ledger.models import User

from ...models import Table

# This is longer than the time between a spectator's polls, or between checks of an open socket.
WATCH_LASTS = timedelta(seconds=12)


class Sitting(NamedTuple):
    since: datetime | None
    minutes: int
    net: int


def sitting(player: User, now: datetime) -> Sitting:
    """Return the player's current sitting over all tables. Half an hour away ends it."""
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


def note_watchers(table_ids: list[int]) -> None:
    """In a demo, record that somebody is watching, so that practice players keep playing."""
    if table_ids and house.current().is_demo:
        now = clock.now()
        stale = Q(watched_at=None) | Q(watched_at__lt=now - WATCH_LASTS / 3)
        due = Table.objects.filter(stale, pk__in=table_ids)
        if due.exists():
            with transaction.atomic():
                unlocked = due.select_for_update(no_key=True, skip_locked=True)
                Table.objects.filter(pk__in=unlocked.values("pk")).update(watched_at=now)

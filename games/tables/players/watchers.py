"""In a demo, which tables somebody is looking at."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q

from ledger.books import house
from ledger.core import clock

from ...models import Table

# Longer than the time between a watcher's polls, or between notes of an open socket.
WATCH_LASTS = timedelta(seconds=12)


def note_watchers(table_ids: list[int]) -> None:
    if table_ids and house.current().is_demo:
        now = clock.now()
        stale = Q(watched_at=None) | Q(watched_at__lt=now - WATCH_LASTS / 3)
        due = Table.objects.filter(stale, pk__in=table_ids)
        if due.exists():
            with transaction.atomic():
                unlocked = due.select_for_update(no_key=True, skip_locked=True)
                Table.objects.filter(pk__in=unlocked.values("pk")).update(watched_at=now)

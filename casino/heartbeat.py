"""What a web process does for the clocks, besides taking moves."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from games.floor import locking, pulse
from games.models import Table

from .chores import Chore

# Longer than a sweep and its wake-up take, so that workers that are well do all the work.
NEGLECTED = timedelta(seconds=2)


def start(queue_like_a_request: Callable[[], object] = lambda: None) -> list[Chore]:
    """A beat says that moves can be taken, so it first waits wherever a move would wait."""

    def beat() -> None:
        queue_like_a_request()
        pulse.beat()

    chores = [Chore("the heartbeat", beat, pulse.BEAT.total_seconds())]
    if settings.REDIS_URL:
        chores.append(Chore("waking neglected tables", wake_neglected_tables, 1))
    for chore in chores:
        chore.start()
    return chores


def wake_neglected_tables() -> None:
    """Keeps rounds coming, a little late, while Redis, the workers or the beats are away."""
    neglected = Table.objects.filter(due_at__lt=timezone.now() - NEGLECTED)
    # In no order, or every web process would queue for the same table.
    for table_id in neglected.order_by("?").values_list("pk", flat=True):
        locking.wake(table_id)

"""Celery tasks for tables and audits. Each is safe to lose, delay or repeat."""

from datetime import UTC, datetime, timedelta

from celery import shared_task
from django.contrib.sessions.models import Session
from django.db.models import F, Q

from ledger.controls import oversight
from ledger.core import clock
from ledger.operators import players
from ledger.restores import archiving

from .audit import daily, exports
from .cards import dealing
from .integrity import traces, watch
from .lobby import private
from .models import Outage, Table
from .rules.registry import Unloadable
from .tables.engine import clocks, locking, outages, outbox
from .tables.staff import dealer_actions

LONG_PAUSE = timedelta(minutes=5)
OVERDUE = timedelta(seconds=0.25)
# Queueing a wake-up costs far more than finding that one is due.
SWEEP_SHARE = 100


@shared_task(name="games.sweep")
def sweep() -> None:
    """Queue a wake-up for each table that falls due soon, and has none yet. It runs each second.

    Each sweep starts where the last one stopped, and leaves out rounds' starts, which are queued
    as they are set. A table that is overdue may have lost its wake-up, and gets another.
    The sweep keeps the most urgent share of the tables, and hands the rest to any free worker.
    """
    now, last = clock.now(), outages.last_sweep()
    new = Q(due_at__gte=last + outbox.HORIZON) if last and last <= now else Q(due_at__isnull=False)
    is_start = Q(starts_at__isnull=False, starts_at=F("due_at"))
    unqueued = (new & ~is_start) | Q(due_at__lt=now - OVERDUE)
    found = Table.objects.filter(unqueued, due_at__lt=now + outbox.HORIZON).order_by("due_at")
    due = [(pk, (at or now).timestamp()) for pk, at in found.values_list("pk", "due_at")]
    for first in range(SWEEP_SHARE, len(due), SWEEP_SHARE):
        sweep_share.apply_async((due[first : first + SWEEP_SHARE],), expires=3)
    sweep_share(due[:SWEEP_SHARE])
    outages.note_sweep(now)


@shared_task(name="games.sweep_share")
def sweep_share(due: list[tuple[int, float]]) -> None:
    for table_id, due_at in due:
        outbox.queue_wake_up(table_id, datetime.fromtimestamp(due_at, UTC))


@shared_task(name="games.wake")
def wake(table_id: int) -> None:
    # Most wake-ups find that somebody has moved meanwhile, and need no lock to see it.
    if clocks.is_due(table_id, clock.now()):
        locking.wake_unless_busy(table_id)


@shared_task(name="games.run_checks")
def run_checks() -> None:
    """Run the periodic checks for stuck tables, absent dealers and late background work."""
    dealer_actions.apply_gaming_stop()
    for table in Table.objects.filter(status=Table.Status.OPEN):
        if isinstance(table.rules, Unloadable):
            locking.wake_unless_busy(table.pk)
    paused = Table.objects.filter(status=Table.Status.PAUSED, fault="")
    for table in paused.filter(paused_at__lte=clock.now() - LONG_PAUSE):
        message = f"{table.name} has been paused for over five minutes."
        oversight.alert("long_pause", f"table:{table.pk}", message, table_id=table.pk)
    dealer_actions.review_dealers()
    private.close_empty(clock.now())
    dealing.alert_stalled_deals(clock.now())
    watch.alert_if_behind(clock.now())
    archiving.raise_alerts()


@shared_task(name="audit.find_collusion")
def find_collusion() -> None:
    watch.read_new_rounds()


@shared_task(name="audit.build_exports")
def build_exports() -> None:
    exports.build_waiting()


@shared_task(name="audit.close_day")
def close_day() -> None:
    daily.close_day(clock.now())


@shared_task(name="audit.clear_expired")
def clear_expired() -> None:
    """Delete the rows that nothing will read again."""
    Session.objects.filter(expire_date__lt=clock.now()).delete()
    players.clear_expired(clock.now())
    traces.clear_expired(clock.now())
    Outage.objects.filter(ended_at__lt=clock.now() - timedelta(days=30)).delete()

"""What a web process does for the clocks, besides taking moves."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings

from games import redis_clients
from games.models import Table
from games.tables.engine import locking, outages
from ledger.core import clock

from .attempts import Attempts
from .jobs import RepeatingJob

# Longer than a sweep and its wake-up take, so that workers that are well do all the work.
NEGLECTED = timedelta(seconds=2)
_RELAYED = "feltbook:failed-moves"


class Reporter:
    """Tells the clocks each second that this process is alive, and at once of a move in trouble."""

    def __init__(self, attempts: Attempts, pass_the_door: Callable[[], object]) -> None:
        self.attempts, self.pass_the_door = attempts, pass_the_door
        self.process = uuid4().hex
        self.beat_at = clock.now() - outages.BEAT
        self.reported: dict[int, datetime] = {}

    def beat(self) -> None:
        now = clock.now()
        with self.attempts.reporting() as (unanswered, failed):
            if failed or unanswered != self.reported or self._silent_for(outages.BEAT):
                self.pass_the_door()
                outages.beat(self.process, unanswered, failed, now)
                self.beat_at, self.reported = now, unanswered

    def relay(self) -> None:
        """One that has lost the database leaves its failures in Redis, for one that has not."""
        redis: Any = redis_clients.shared()
        if not self._silent_for(2 * outages.BEAT):
            for line in redis.lpop(_RELAYED, 1000) or ():
                table_id, began, ended = line.decode().split()
                span = datetime.fromisoformat(began), datetime.fromisoformat(ended)
                self.attempts.add_failure(int(table_id), span)
            return
        with self.attempts.reporting() as (unanswered, failed):
            stuck = [(table_id, (since, clock.now())) for table_id, since in unanswered.items()]
            spans = [*stuck, *failed.items()]
            if lines := [f"{key} {a.isoformat()} {b.isoformat()}" for key, (a, b) in spans]:
                redis.pipeline().lpush(_RELAYED, *lines).ltrim(_RELAYED, 0, 9999).execute()

    def _silent_for(self, span: timedelta) -> bool:
        return clock.now() - self.beat_at >= span


def start(
    attempts: Attempts, pass_the_door: Callable[[], object] = lambda: None
) -> list[RepeatingJob]:
    """`pass_the_door` returns only while requests can come in, since a beat says that they can."""
    reporter = Reporter(attempts, pass_the_door)
    jobs = [RepeatingJob("the heartbeat", reporter.beat, 0.1)]
    if settings.REDIS_URL:
        jobs.append(RepeatingJob("relaying failed moves", reporter.relay, 0.25))
        jobs.append(RepeatingJob("waking neglected tables", wake_neglected_tables, 1))
    for job in jobs:
        job.start()
    return jobs


def wake_neglected_tables() -> None:
    """Keeps rounds coming, a little late, while Redis, the workers or the beats are away."""
    neglected = Table.objects.filter(due_at__lt=clock.now() - NEGLECTED)
    # In no order, or every web process would queue for the same table.
    for table_id in neglected.order_by("?").values_list("pk", flat=True):
        locking.wake_unless_busy(table_id)

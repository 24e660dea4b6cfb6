"""What is sent after a commit. Any of it may be lost: sockets and the sweep will notice."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings

from ledger.core import clock

from ... import redis_clients
from .pushes import ChatNotice, Push, channel
from .view import Views

logger = logging.getLogger(__name__)

# A sweep runs each second, and queues whatever falls due this far ahead.
HORIZON = timedelta(seconds=1.5)
_REST_SECONDS = 2


class Sender:
    """Pushes each change to the sockets, and queues the wake-ups that no sweep would."""

    def __init__(self) -> None:
        # This process's own sockets listen here. Those of others hear through Redis.
        self.listeners: list[Callable[[Push | ChatNotice], None]] = []
        self._resting_until = 0.0

    def send(self, views: Views, wake_at: datetime | None, *, push: bool = True) -> None:
        """Never raises, and after a failure does not make the next moves wait for another."""
        try:
            if push:
                self._publish(views.push)
            if wake_at and not self._resting:
                queue_wake_up(views.table_id, wake_at)
        except Exception as error:
            self._rest(views.table_id, error)

    def send_chat(self, table_id: int, message_id: int) -> None:
        try:
            self._publish(ChatNotice(table_id, message_id))
        except Exception as error:
            self._rest(table_id, error)

    def _rest(self, table_id: int, error: Exception) -> None:
        self._resting_until = time.monotonic() + _REST_SECONDS
        logger.warning("a push was lost: %s", type(error).__name__, extra={"table": table_id})

    def _publish(self, message: Push | ChatNotice) -> None:
        for listener in self.listeners:
            listener(message)
        if settings.REDIS_URL and not self._resting:
            redis_clients.shared().publish(channel(message.table_id), message.for_redis())

    @property
    def _resting(self) -> bool:
        return time.monotonic() < self._resting_until


sender = Sender()


def queue_wake_up(table_id: int, due_at: datetime) -> None:
    # By name, because the tasks import this package. A later sweep stands in for a stale one.
    # In seconds from now, because Celery goes by the machine's clock and not the house's.
    wait = max((due_at - clock.now()).total_seconds(), 0)
    current_app.send_task(
        "games.wake", (table_id,), countdown=wait, expires=wait + 5, ignore_result=True
    )

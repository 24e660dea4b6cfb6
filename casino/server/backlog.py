"""Keeps Celery's backlog bounded, both inside a worker and in the broker.

Every task is idempotent, finds its work in the database, and is sent again for as long as that work
is undone. So a duplicate or an expired task can always be dropped.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Executor
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from celery import beat
from celery.concurrency import thread
from celery.concurrency.base import apply_target

# Workers take messages as fast as they come, so a queue this long has no worker.
LONGEST_QUEUE = 1000
# What Celery's tracer returns for a task that succeeded: (failed, result, seconds).
_NOTHING_DONE = (0, None, 0.0)


class _Waiting(NamedTuple):
    run: Callable[[], object]
    # Acknowledges the message and lets the worker forget it, without running the task.
    drop: Callable[[], object]
    expires: str | None


class Pool(thread.TaskPool):
    """A thread pool in which each task, with the same arguments, waits at most once.

    Celery's own pool queues without limit, and checks `expires` only before a task joins that
    queue. Here a newer copy takes the place of the one that waits, and `expires` is checked again
    when a thread is free. A task that has started is never replaced, since it may have read the
    database before its copy was sent.
    """

    executor: Executor

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._waiting: dict[str, _Waiting] = {}
        self._lock = threading.Lock()

    def on_apply(
        self,
        target: Any,
        args: Any = None,
        kwargs: Any = None,
        callback: Any = None,
        accept_callback: Any = None,
        **_: Any,
    ) -> Any:
        name, _id, request = args[:3]
        key = repr((name, request["args"], request["kwargs"]))
        task = _Waiting(
            partial(apply_target, target, args, kwargs, callback, accept_callback),
            partial(apply_target, lambda: _NOTHING_DONE, (), {}, callback, accept_callback),
            request.get("expires"),
        )
        with self._lock:
            replaced, self._waiting[key] = self._waiting.get(key), task
        if replaced:
            replaced.drop()
        else:
            self.executor.submit(self._run, key)

    def _run(self, key: str) -> None:
        with self._lock:
            task = self._waiting.pop(key)
        if task.expires and datetime.fromisoformat(task.expires) < datetime.now(UTC):
            task.drop()
        else:
            task.run()


class Scheduler(beat.Scheduler):
    """Stops adding to a queue that no worker reads, such as `wallets` in a house with no operator.

    Redis never expires a queued message, so the queue would otherwise grow until Redis is full.
    """

    def apply_async(
        self, entry: Any, producer: Any = None, advance: bool = True, **more: Any
    ) -> Any:
        queue = self.app.amqp.router.route(dict(entry.options), entry.task)["queue"]
        channel: Any = (producer or self.producer).channel
        if channel.queue_declare(queue.name).message_count >= LONGEST_QUEUE:
            return None
        return super().apply_async(entry, producer, advance, **more)

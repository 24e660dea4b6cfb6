"""Small jobs that a server repeats on their own threads, such as the check for a restore."""

import atexit
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Task
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection

from ledger.restores import detection

logger = logging.getLogger(__name__)


class RepeatingJob(threading.Thread):
    """Keeps running when its job fails, and logs only the first of consecutive failures."""

    def __init__(self, name: str, job: Callable[[], object], rest_seconds: float) -> None:
        super().__init__(name=name, daemon=True)
        self.job, self.rest_seconds = job, rest_seconds
        self.stopping = threading.Event()

    def run(self) -> None:
        failing = False
        while not self.stopping.is_set():
            try:
                close_old_connections()
                self.job()
                failing = False
            except Exception as error:
                if not failing:
                    logger.warning(
                        "%s failed, and will be retried: %s", self.name, type(error).__name__
                    )
                failing = True
            self.stopping.wait(self.rest_seconds)
        connection.close()


class RestoreAwareTask(Task):
    """The base of every task. It skips the task until a restored database has been finished."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        return None if detection.blocks_work() else super().__call__(*args, **options)


class _RestoreWatch(RepeatingJob):
    def __init__(self) -> None:
        super().__init__("the check for a restore", self.check, 1)
        self.restored = False

    def check(self) -> None:
        before, self.restored = self.restored, detection.advance()
        if self.restored and not before:
            logger.error(
                "The database has been restored from a backup, or moved without this machine's data"
                " directory. Nothing is dealt or paid until you run `casino finish_restore`."
            )

    def run(self) -> None:
        super().run()
        # Advance the marker past everything that this process committed.
        with suppress(DatabaseError, OSError):
            detection.advance()
        connection.close()

    def stop(self) -> None:
        self.stopping.set()
        self.join(2)


@cache
def start_restore_watch() -> None:
    """Call it before the process serves anything. A second call does nothing."""
    watch = _RestoreWatch()
    try:
        with suppress(OSError):  # A full disk must not stop play. The thread logs it.
            watch.check()
    finally:
        connection.close()
    watch.start()
    atexit.register(watch.stop)

"""Keeps each server process's check for a restored database running."""

import atexit
import logging
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Task
from django.db import Error as DatabaseError
from django.db import connection

from ledger.restores import detection

from .jobs import RepeatingJob

logger = logging.getLogger(__name__)


class RestoreAwareTask(Task):
    """The base of every task. It skips the task until a restored database has been finished."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        return None if detection.blocks_work() else super().__call__(*args, **options)


class _Watch(RepeatingJob):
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
def start() -> None:
    """Call it before the process serves anything. A second call does nothing."""
    watch = _Watch()
    try:
        with suppress(OSError):  # A full disk must not stop play. The thread logs it.
            watch.check()
    finally:
        connection.close()
    watch.start()
    atexit.register(watch.stop)

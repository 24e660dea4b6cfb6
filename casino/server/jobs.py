"""Small jobs that a server repeats on a thread of their own."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections, connection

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

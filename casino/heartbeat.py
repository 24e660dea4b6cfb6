"""Beats the house's pulse for as long as this web process runs."""

import logging
import threading

from django.db import close_old_connections, connection

from games.floor import pulse

logger = logging.getLogger(__name__)


class Heartbeat(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self.stopping = threading.Event()

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                close_old_connections()
                pulse.beat()
            except Exception as error:
                logger.warning("a heartbeat was missed: %s", type(error).__name__)
            self.stopping.wait(pulse.BEAT.total_seconds())
        connection.close()

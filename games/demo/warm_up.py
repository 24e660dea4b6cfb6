"""Gives a new demo a past, so that its reports, charts and exports have something to show."""

import logging
import threading
import time
from contextlib import closing
from secrets import randbits

from django.db import OperationalError, connection

from ledger.core.refusals import Refusal

from ..models import Round
from ..rules.registry import GAMES
from .simulation import simulate

logger = logging.getLogger(__name__)

ROUNDS = 300
# The server starts first.
HEAD_START_SECONDS = 3


class WarmUp(threading.Thread):
    """Plays until the house has `ROUNDS` rounds. If it is stopped, the next start carries on."""

    def __init__(self) -> None:
        super().__init__(name="warm-up", daemon=True)
        self._stopping = threading.Event()

    def run(self) -> None:
        try:
            if not self._stopping.wait(HEAD_START_SECONDS):
                self._play()
        except (Refusal, OperationalError) as error:
            logger.warning("The practice rounds have stopped until the next start: %s", error)
        finally:
            connection.close()

    def stop(self) -> None:
        self._stopping.set()
        if self.is_alive():
            self.join()

    def _play(self) -> None:
        wanted = ROUNDS - Round.objects.filter(status=Round.Status.FINISHED).count()
        if wanted <= 0:
            return
        with closing(simulate(wanted, randbits(128), list(GAMES))) as rounds:
            began = time.monotonic()
            for _ in rounds:
                # Rest for as long as the round took, since people share the processor and SQLite's
                # lock.
                if self._stopping.wait(min(time.monotonic() - began, 1)):
                    return
                began = time.monotonic()

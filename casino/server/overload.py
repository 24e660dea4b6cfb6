"""Load shedding: the refusals, and the log lines that account for them."""

import asyncio
import logging

logger = logging.getLogger(__name__)

LOG_SECONDS = 5


class Overloaded(Exception):
    """Its text is for the log. It names the limit that was reached, and not the request."""


class Busy(Overloaded):
    """The request was turned away before anything was done."""


class Full(Overloaded):
    """A new player was turned away, for the sake of those who are seated."""


class OverloadLog:
    """Logs a cause's first refusal at once, and then a count every few seconds while they go on.

    Only the event loop's thread may call it.
    """

    def __init__(self) -> None:
        self._unlogged: dict[str, int] = {}

    def note(self, refusal: Overloaded) -> None:
        cause = str(refusal)
        if cause in self._unlogged:
            self._unlogged[cause] += 1
        else:
            self._log(cause, 1)

    def _log(self, cause: str, count: int) -> None:
        logger.warning("overloaded: %s; requests refused: %d", cause, count, extra={"status": 503})
        self._unlogged[cause] = 0
        asyncio.get_running_loop().call_later(LOG_SECONDS, self._flush, cause)

    def _flush(self, cause: str) -> None:
        if count := self._unlogged.pop(cause):
            self._log(cause, count)

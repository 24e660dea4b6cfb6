"""Load shedding: when to refuse a request or a new player, and how refusals are logged."""

import asyncio
import logging
from collections import deque
from math import inf

logger = logging.getLogger(__name__)

LOG_SECONDS = 5
# The process is full when over `SLOW_SHARE` of the latest moves were slow. Waits grow steeply near
# the limit, so it must stop admitting players well before anybody would notice them.
WAIT_SECONDS, SLOW_SECONDS, SLOW_SHARE, LATEST_SECONDS = 0.08, 0.5, 0.15, 4
# With fewer active tables than this, slow moves are not caused by load.
LEAST_TABLES = 30
# A new player's load arrives some seconds after they sit. So after being full, the process admits
# nobody for `CLOSED_SECONDS`, and then one every `SECONDS_APART` until `WARY_SECONDS`.
CLOSED_SECONDS, WARY_SECONDS, SECONDS_APART = 5, 30, 1


class Capacity:
    """Decides from recent moves' times whether this process can take another player."""

    def __init__(self) -> None:
        # For each recent move: when it ended, its table, and how long it took.
        self._moves: deque[tuple[float, int, float]] = deque()
        self._full_at = self._admitted_at = -inf

    def note_move(self, table_id: int, began: float, now: float) -> None:
        self._moves.append((now, table_id, now - began))
        self._forget_old(now)

    def admits(self, now: float) -> bool:
        if self._is_full(now):
            self._full_at = now
        since_full = now - self._full_at
        too_soon = since_full < WARY_SECONDS and now - self._admitted_at < SECONDS_APART
        if since_full < CLOSED_SECONDS or too_soon:
            return False
        self._admitted_at = now
        return True

    def _is_full(self, now: float) -> bool:
        self._forget_old(now)
        if len({table_id for _, table_id, _ in self._moves}) < LEAST_TABLES:
            return False
        times = [took for _, _, took in self._moves]
        # Compare with the quickest move, so that a slow machine does not count as a full one.
        limit = min(2 * min(times) + WAIT_SECONDS, SLOW_SECONDS)
        return sum(took > limit for took in times) > SLOW_SHARE * len(times)

    def _forget_old(self, now: float) -> None:
        while self._moves and now - self._moves[0][0] > LATEST_SECONDS:
            self._moves.popleft()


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

"""Whether this web process can take another player without slowing those who are seated.

It goes by how long moves take, and so needs no setting for the size of the machine.
"""

from collections import deque
from math import inf

# It is full when more than this share of the latest moves were kept waiting, or were slow. Waits
# grow steeply near the limit, so it must close well before anybody would notice them.
WAIT_SECONDS, SLOW_SECONDS, SLOW_SHARE, LATEST_SECONDS = 0.08, 0.5, 0.15, 4
# Fewer tables than this are no crowd, whatever holds them up.
LEAST_TABLES = 30
# A new player's load comes some seconds after they sit. So for a while after it was full it takes
# one in every so many seconds, and none for the first few.
CLOSED_SECONDS, WARY_SECONDS, SECONDS_APART = 5, 30, 1


class Capacity:
    def __init__(self) -> None:
        # When, at which table, and how long it took.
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
        # Even the quickest is slow on a slow machine, and that is not for want of room.
        limit = min(2 * min(times) + WAIT_SECONDS, SLOW_SECONDS)
        return sum(took > limit for took in times) > SLOW_SHARE * len(times)

    def _forget_old(self, now: float) -> None:
        while self._moves and now - self._moves[0][0] > LATEST_SECONDS:
            self._moves.popleft()

"""The tables that this process has in memory, each as it was last committed.

A state is taken out while it is in use, and put back only after its commit, so any failure forgets
it. One that has become stale does no harm, because its change is saved only if the version matches.
"""

import threading
import time

from .state import TableState

# A table that has been idle for this long is forgotten.
IDLE_SECONDS = 60
# By table id, with the time at which each was put back. The oldest is first.
_states: dict[int, tuple[float, TableState]] = {}
_lock = threading.Lock()


def take(table_id: int) -> TableState | None:
    with _lock:
        return _states.pop(table_id, (0, None))[1]


def keep(state: TableState) -> None:
    """The caller must not change the state afterwards."""
    table_id, now = state.table.pk, time.monotonic()
    with _lock:
        _, other = _states.pop(table_id, (0, state))
        _states[table_id] = now, other if other.table.version > state.table.version else state
        while now - _states[oldest := next(iter(_states))][0] > IDLE_SECONDS:
            del _states[oldest]

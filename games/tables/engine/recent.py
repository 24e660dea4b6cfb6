"""The tables at which this process took the last move or cut, so that the next need not load the
table or replay its round.

A state is used only if the table's row shows, under its lock, that nothing has happened since.
It is taken out while in use and put back after the commit, so a rollback forgets it.
"""

import threading

from django.db import connection

from ledger.core.db import sql

from .state import TableState

_MOST = 2000
_states: dict[int, TableState] = {}
_keeping = threading.Lock()


def keep(state: TableState) -> None:
    """Players' standing and limits can change with no change to the table. An opening bet depends
    on them, so it starts from the database. So does a real card, which has rows of its own."""
    prompts = state.play.felt.prompts.values() if state.play and state.live_round else ()
    if state.table.by_hand or (state.live_round and not prompts):
        return
    if state.table.due_at and all(prompt["clock"] != "bet" for prompt in prompts):
        with _keeping:
            _states[state.table.pk] = state
            if len(_states) > _MOST:
                del _states[next(iter(_states))]


def lock_if_unchanged(table_id: int) -> TableState | None:
    with _keeping:
        state = _states.pop(table_id, None)
    if state is None:
        return None
    # After a restore a version could come round again, but not with the same microsecond.
    same = "SELECT 1 FROM games_table WHERE id = %s AND version = %s AND due_at = %s"
    lock = " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    if not sql.run(
        same + lock, [table_id, state.table.version, sql.stored_time(state.table.due_at)]
    ):
        return None
    state.carry_on()
    return state

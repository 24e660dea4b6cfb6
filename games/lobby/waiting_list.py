"""Joining and leaving the line at a full table. `table/waiting.py` moves it along."""

from ledger.controls import holds
from ledger.core.languages import say
from ledger.core.refusals import Refusal
from ledger.models import User
from ledger.users import limits

from ..models import Table
from ..tables.engine import admission, waiting
from ..tables.engine.locking import locked
from ..tables.engine.view import Views

LONGEST = 20


def join(table_id: int, player: User) -> Views:
    """Joining again keeps one's place. If a seat has just come free, it is held at once."""
    with locked(table_id) as state:
        table = state.table
        state.require(Table.Status.OPEN, Table.Status.PAUSED)
        admission.require_welcome(table, player)
        limits.require_may_sit(player, state.now)
        holds.require_none(player)
        if state.find_seat(player.pk):
            raise Refusal("already_seated", say("You already have a seat at this table."))
        if not waiting.place_of(table, player.pk):
            line = table.waiting or []
            if len(line) >= LONGEST:
                raise Refusal("list_full", say("The waiting list is full."))
            table.waiting = [*line, {"player": player.pk, "name": player.username, "until": None}]
    return state.views


def leave(table_id: int, player: User) -> Views:
    with locked(table_id) as state:
        waiting.drop(state.table, player.pk)
    return state.views

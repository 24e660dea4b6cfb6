"""Joining and leaving the line at a full table. `table/waiting.py` moves it along."""

from ledger.cage import holds
from ledger.languages import say
from ledger.models import User
from ledger.people import limits
from ledger.refusals import Refusal

from ...models import Table
from ..table import admission, waiting
from ..table.locking import locked
from ..table.view import Views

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

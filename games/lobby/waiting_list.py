"""Joining and leaving a table's waiting list. `tables/engine/waiting.py` reserves the seats."""

from ledger.controls.restrictions import Activity, require_allowed
from ledger.core.languages import say
from ledger.core.money import show_money
from ledger.core.refusals import Refusal
from ledger.models import User

from ..models import Table
from ..tables.engine import admission, waiting
from ..tables.engine.locking import locked
from ..tables.engine.view import Views
from ..tables.players import buy_ins

LONGEST = 20


def join(table_id: int, player: User) -> Views:
    """Join the list, or keep one's place on it. A seat that is free is reserved at once.

    Only a player who could buy in may join. Any other would keep a free seat from those who can.
    """
    admission.require_guest(player.pk, table_id)
    offer = buy_ins.on_offer(table_id, player)  # Before the lock, since it may ask an operator.
    with locked(table_id) as state:
        table = state.table
        state.require(Table.Status.OPEN, Table.Status.PAUSED)
        require_allowed(player, Activity.SIT, table_id)
        if state.find_seat(player.pk):
            raise Refusal("already_seated", say("You already have a seat at this table."))
        if not waiting.place_of(table, player.pk):
            if offer["wallet"] < offer["min"]:
                why = say(
                    "You need {min} in your wallet to wait for a seat here.",
                    min=show_money(offer["min"]),
                )
                raise Refusal("insufficient_funds", why)
            line = table.waiting or []
            if len(line) >= LONGEST:
                raise Refusal("list_full", say("The waiting list is full."))
            table.waiting = [*line, {"player": player.pk, "name": player.username, "until": None}]
    return state.views


def leave(table_id: int, player: User) -> Views:
    with locked(table_id) as state:
        waiting.drop(state.table, player.pk)
    return state.views

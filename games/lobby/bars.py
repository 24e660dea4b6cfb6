"""Keeping a player from a table: the staff at any table, and a host at their own."""

from django.db.models import QuerySet

from ledger.controls import oversight
from ledger.core.languages import say
from ledger.core.refusals import Invalid
from ledger.models import User
from ledger.users import users

from ..models import Bar
from ..tables.engine import waiting
from ..tables.engine.locking import locked
from ..tables.players import seats


def player_named(name: str, among: QuerySet[User] | None = None) -> User:
    among = users.players() if among is None else among
    if found := among.filter(folded_name=User.objects.key_for(name)).first():
        return found
    raise Invalid("no_such_player", say("There is no player here named {name}.", name=name))


def at(table_id: int) -> QuerySet[Bar]:
    return Bar.objects.filter(table=table_id).select_related("player", "by").order_by("pk")


def bar(actor: User, table_id: int, player: User, reason: str = "") -> None:
    """They finish any round that they are in, and then their chips go back to their wallet."""
    by_host = not actor.is_staff
    reason = reason if by_host else oversight.need_reason(reason)
    with locked(table_id) as state:
        facts = {"by": actor, "reason": reason, "at": state.now}
        _, new = at(table_id).get_or_create(
            facts, table=state.table, player=player, by_host=by_host
        )
        if new:
            action = "remove_guest" if by_host else "bar_player"
            oversight.log(actor, action, f"table:{table_id}", reason, after={"player": str(player)})
        waiting.drop(state.table, player.pk)
        if seat := state.find_seat(player.pk):
            seat.leaving = True
    seats.leave(table_id, player)  # Which passes an ante that they have yet to answer.


def lift(actor: User, table_id: int, player: User, reason: str = "") -> None:
    """The staff lift any bar, and a host only their own."""
    bars = Bar.objects.filter(table=table_id, player=player)
    reason = oversight.need_reason(reason) if actor.is_staff else reason
    with locked(table_id):
        if (bars if actor.is_staff else bars.filter(by_host=True)).delete()[0]:
            after = {"player": str(player)}
            oversight.log(actor, "lift_bar", f"table:{table_id}", reason, after=after)

"""Lets a demo's visitor see a case: new sample accounts dump chips, and the search finds them."""

from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from ledger.core import clock
from ledger.core.roles import SUPERVISORS
from ledger.models import User
from ledger.users import users
from ledger.web.access import SignedIn, allow

from ..models import Round, Table
from ..tables.players import moves, seats
from ..tables.staff import dealer_actions, setup
from .house import free_name, fund, require_demo
from .simulation import LEASE

ROUNDS, STACK = 10, 300_000
_TERMS = {"max_bet": 20_000}


@allow(SUPERVISORS)
def plant(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        loser, winner, _ = play()
        told = f"{loser} has just dumped chips to {winner}. A case will appear here in seconds."
        messages.success(request, told)
    return redirect("admin:queue")


def play() -> list[User]:
    """Play the rounds. Return the dumper, their partner, and a player who is pushed out of pots."""
    require_demo()
    order = dealer_actions.ActionRequest(User.objects.get(username="dealer"), "A planted cheat")
    settings = {"name": "Back room", "terms": _TERMS, "pace": Table.Pace.DEALER, "capacity": 3}
    table = setup.create_table(order.actor, "as-nas", settings | {"max_buy_in": STACK})
    # The lease keeps the table out of the lobby, and closes it if this fails.
    Table.objects.filter(pk=table.pk).update(simulated_until=clock.now() + LEASE)
    dealer_actions.act(table.pk, "open", order)
    cast = [users.create_player(free_name("guest", 1), None) for _ in range(3)]
    for player in cast:
        fund(player, STACK)
        seats.sit(table.pk, player, STACK, uuid4().hex)
    for _ in range(ROUNDS):
        _dump(table, order, cast[0].pk, cast[1].pk)
    dealer_actions.act(table.pk, "close", order)
    return cast


def _dump(table: Table, order: dealer_actions.ActionRequest, loser: int, winner: int) -> None:
    """The loser bets the maximum, and folds to the least raise."""
    views, has_bet = dealer_actions.act(table.pk, "deal", order), False
    while views.public["round"]["status"] == Round.Status.LIVE:
        asked, prompt = next(
            (n, own["prompt"]) for n, own in views.private.items() if own["prompt"]
        )
        offers = {offer["action"]: offer for offer in prompt["offers"]}
        move: dict[str, Any] = {"action": "check" if "check" in offers else "fold"}
        if asked == loser and not has_bet:
            move, has_bet = {"action": "bet", "amount": offers["bet"]["amount"]["max"]}, True
        elif asked == winner and has_bet:
            move = {"action": "raise", "amount": offers["raise"]["amount"]["min"]}
        turn = {"round": views.public["round"]["id"], "prompt": prompt["id"]}
        views = moves.make_move(table.pk, asked, move | turn)

"""Lets a demo's visitor see a case: new sample accounts dump chips, and the search finds them."""

from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from ledger.cage.corrections.posting import post_computed
from ledger.core.roles import SUPERVISORS
from ledger.models import User
from ledger.users import users
from ledger.web.access import SignedIn, allow

from ..models import Round, Table
from ..tables.players import moves, seats
from ..tables.staff import dealer_actions
from .house import as_dealer, free_name, require_demo
from .simulation import leased_table

ROUNDS, STACK = 10, 300_000
_TABLE = {"name": "Back room", "terms": {"max_bet": 20_000}, "capacity": 3, "max_buy_in": STACK}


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
    dealer = as_dealer("A planted cheat")
    with leased_table(dealer, "as-nas", _TABLE) as table:
        cast = [users.create_player(free_name("guest", 1), None) for _ in range(3)]
        for player in cast:
            # Not a deposit, which the house's policy might refuse or hold.
            post_computed(dealer.actor, player, STACK, "Play money", f"planted:{player.pk}")
            seats.sit(table.pk, player, STACK, uuid4().hex)
        for _ in range(ROUNDS):
            _dump(table, dealer, cast[0].pk, cast[1].pk)
    return cast


def _dump(table: Table, dealer: dealer_actions.ActionRequest, loser: int, winner: int) -> None:
    """The loser bets the maximum, and folds to the least raise."""
    views, has_bet = dealer_actions.act(table.pk, "deal", dealer), False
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

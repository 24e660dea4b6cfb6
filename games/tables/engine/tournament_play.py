"""What differs at a tournament's table, where chips are not money and nobody can leave."""

from datetime import timedelta
from typing import Any

from ledger.core.languages import say
from ledger.core.refusals import Refusal

from ...models import Round, Seat, Table
from ...rules.engine.prompts import Prompt
from .state import TableState

# How long the others wait for a player who is away.
AWAY_CLOCK = timedelta(seconds=1)


def require_cash_table(table: Table) -> None:
    if table.tournament_id:
        raise Refusal("tournament_table", say("That cannot be done at a tournament's table."))


def count_stacks(state: TableState) -> None:
    """Work out the stacks from the seats and the round in play, since they have no accounts."""
    state.stacks = {seat.player_id: seat.chips or 0 for seat in state.seats}
    if live := state.live_round:
        for event, _ in state.events:
            if event["kind"] == "chips":
                sign = (event["to"] == "stack") - (event["from"] == "stack")
                state.stacks[live.players[event["seat"]]] += sign * event["amount"]


def settle(state: TableState, ended: Round) -> None:
    """Store the stacks at the end of a round. A void round changes none, and is not counted."""
    is_void = ended.status == Round.Status.VOID
    for seat in state.seats:
        if ended.seat_of(seat.player_id) and not is_void:
            seat.chips, seat.last_round_id = state.stacks[seat.player_id], ended.pk
        state.stacks[seat.player_id] = seat.chips or 0
    if state.table.rounds_left is not None and is_void:
        state.table.rounds_left += 1


def is_out(state: TableState, seat: Seat) -> bool:
    """Only a disqualified player is `leaving`. Against the house, nobody goes out."""
    return seat.leaving or (state.rules.is_poker and not state.stacks[seat.player_id])


def can_play(state: TableState, seat: Seat) -> bool:
    """A player who is away is dealt in all the same, and a poker player with any chips at all."""
    return state.rules.is_poker or state.stacks[seat.player_id] >= state.rules.least_stack


def restore_turn(state: TableState, seat: Seat, seconds: int) -> None:
    """A player who comes back gets the rest of their turn. With a new one they could stall."""
    table = state.table
    if table.asked_at and table.deadline:
        whole_turn = timedelta(seconds=seconds + seat.bank_drawn)
        table.deadline = max(table.deadline, table.asked_at + whole_turn)


def must_bet(state: TableState, seat: Seat, prompt: Prompt) -> bool:
    """Return whether this asks for a player's opening bet, which cannot be declined."""
    has_staked = state.stacks[seat.player_id] != seat.chips
    return prompt["clock"] == "bet" and len(prompt["offers"]) > 1 and not has_staked


def required(prompt: Prompt) -> Prompt:
    """Return the prompt for an opening bet, without the offer that declines it."""
    offers = [offer for offer in prompt["offers"] if offer["action"] != prompt["default"]]
    return {**prompt, "offers": offers, "default": offers[0]["action"]}


def forced_move(state: TableState, seat: Seat, prompt: Prompt) -> dict[str, Any] | None:
    """Return what replaces a time-out: the minimum opening bet, or an absent player's fold."""
    if must_bet(state, seat, prompt):
        offer = required(prompt)["offers"][0]
        least = {"amount": offer["amount"]["min"]} if "amount" in offer else {}
        return {"action": offer["action"], **least}
    may_fold = prompt["default"] != "fold" and any(o["action"] == "fold" for o in prompt["offers"])
    return {"action": "fold"} if may_fold and (seat.sitting_out or seat.leaving) else None

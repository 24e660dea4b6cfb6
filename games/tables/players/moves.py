"""A player's move, from the request to the round."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ledger.controls.restrictions import Activity, require_allowed
from ledger.core.languages import say
from ledger.core.refusals import Invalid, Refusal
from ledger.users import limits

from ... import metrics
from ...models import Round, Seat, Step, Table
from ...rules.engine.errors import IllegalMove
from ...rules.engine.language import sentence
from ...rules.engine.prompts import TIMEOUT, Prompt, answer
from ...wording import for_the_reader
from ..engine import admission, archives, inputs, loading, rounds, time_bank, tournament_play
from ..engine.locking import locked, pausing_on_fault
from ..engine.state import TableState
from ..engine.view import Views

_PLAYED, _REPEATED = metrics.moves.labels("played"), metrics.moves.labels("repeated")


@dataclass(eq=False)
class Move(inputs.Input):
    """A move is idempotent. Any other answer to a prompt that has closed is refused."""

    # As in a round record, with `round` and `prompt` in place of `seat`.
    asked: Mapping[str, Any]

    def apply_to(self, state: TableState) -> None:
        admission.require_seat_or_sight(state, self.player_id)
        live, asked = state.live_round, self.asked
        is_open = all(step.prompt != asked["prompt"] for step in state.steps)
        if live and live.pk == asked["round"] and is_open:
            _play(state, live, self.player_id, asked)
            state.unsaved.after_commit.append(_PLAYED.inc)
        elif _is_repeat(state, self.player_id, asked):
            state.unsaved.after_commit.append(_REPEATED.inc)
        else:
            raise _stale()


def make_move(table_id: int, player_id: int, asked: Mapping[str, Any]) -> Views:
    """Return once the move, its events and its transfers have committed together."""
    with metrics.timing_a_move():
        return inputs.apply(Move(table_id, player_id, asked))


def use_time_bank(table_id: int, player_id: int, round_id: int, prompt_id: int) -> Views:
    """Add the player's time bank to their turn. Asking again in the same turn does nothing."""
    with pausing_on_fault(table_id), locked(table_id) as state:
        state.require(Table.Status.OPEN)
        live, seat = state.live_round, state.seat_of(player_id)
        if not (live and live.pk == round_id and state.in_round(seat)):
            raise _stale()
        prompt = rounds.resume(state, live).felt.prompts.get(seat.number)
        if prompt is None or prompt["id"] != prompt_id:
            raise _stale()
        if not (seat.bank_drawn or time_bank.seconds_left(state.round_rules, seat)):
            raise Refusal("no_time_bank", say("You have no time in your time bank."))
        time_bank.draw(state, seat)
    return state.views


def _stale() -> Refusal:
    return Refusal("stale_prompt", say("That turn is over, or is not yours. Nothing was staked."))


def _play(state: TableState, live: Round, player_id: int, asked: Mapping[str, Any]) -> None:
    state.require(Table.Status.OPEN)
    seat = live.seat_of(player_id)
    if seat is None:
        raise _stale()
    felt = rounds.resume(state, live).felt
    if seat not in felt.prompts or felt.prompts[seat]["id"] != asked["prompt"]:
        raise _stale()
    if asked["action"] == TIMEOUT:
        raise Invalid("illegal_move", say("Only the clock can time a player out."))
    prompt = felt.prompts[seat]
    if state.table.tournament_id:
        _check_in_tournament(state, state.seat_of(player_id), prompt, asked["action"])
    elif prompt["clock"] == "bet" and asked["action"] != prompt["default"]:
        # A restricted player may finish a hand, but may not start a new one.
        sitter = state.seat_of(player_id)
        loading.refresh_player(sitter)
        require_allowed(sitter.player, Activity.BET)
        if sitter.has_loss_limit and limits.past_loss_limit([player_id], state.now):
            raise Refusal("loss_limit", say(Seat.Out.LIMIT.label))
    if asked.get("cut") and not felt.dealt and not live.by_hand:
        live.cuts.setdefault(str(seat), asked["cut"])
    try:
        rounds.play_move(state, live, {**asked, "seat": seat}, Step.By.PLAYER)
    except IllegalMove as error:
        raise Invalid("illegal_move", _why_illegal(state, prompt, asked, error)) from None


def _check_in_tournament(state: TableState, seat: Seat, prompt: Prompt, action: str) -> None:
    """A restricted player keeps their chips, but the clock plays for them."""
    if seat.leaving or seat.sitting_out == Seat.Out.RESTRICTED:
        raise Refusal("cannot_play", say(Seat.Out.RESTRICTED.label))
    if action == prompt["default"] and tournament_play.must_bet(state, seat, prompt):
        raise Invalid("illegal_move", say("In a tournament you must bet in every round."))


@for_the_reader
def _why_illegal(
    state: TableState, prompt: Prompt, asked: Mapping[str, Any], error: IllegalMove
) -> str:
    """The rules ran in English, so check the move again to get a translated error."""
    try:
        answer(prompt, asked, state.round_rules.move_fields)
    except IllegalMove as worded:
        error = worded
    return sentence(str(error))


def _is_repeat(state: TableState, player_id: int, asked: Mapping[str, Any]) -> bool:
    named, steps = state.round, state.steps
    if named is None or named.pk != asked["round"]:
        ended = Round.objects.filter(table=state.table).exclude(ended_at=None)
        named = ended.filter(pk=asked["round"]).first()
        steps = archives.load(named).steps if named else []
    step = next((step for step in steps if step.prompt == asked["prompt"]), None)
    if not (named and step and step.move and step.by == Step.By.PLAYER):
        return False
    told = (own.get("prompt") for each in steps for _, own in each.events if own)
    prompt = next((prompt for prompt in told if prompt and prompt["id"] == step.prompt), None)
    if prompt is None or step.move["seat"] != named.seat_of(player_id):
        return False
    try:
        return bool(answer(prompt, asked, named.rules.move_fields).for_record() == step.move)
    except IllegalMove:
        return False

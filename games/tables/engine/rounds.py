"""Starts, plays and ends rounds."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from ledger.books import Posting, accounts
from ledger.books.chain import utc_text
from ledger.controls import approvals, oversight
from ledger.core.db import sql
from ledger.models import Request, User

from ...cards import decks
from ...cards.vault import CardKeyMissing
from ...models import Replacement, Round, Seat, Step, Table, VoidRequest
from ...rules.engine.cards import PACK, Card
from ...rules.engine.felt import Event
from ...rules.engine.play import Play
from ...rules.engine.prompts import TIMEOUT
from ...rules.fairness.by_hand import dealt_cards
from ...rules.older_rounds import same_events
from ...rules.record import posts_of
from . import blinds, chips, time_bank, tournament_play
from .archives import Ended
from .state import TableState
from .steps import Played, ReplayMismatch, after_rewinds

# The others need not wait out a whole clock, street after street, for a player who has gone.
GONE_CLOCK = timedelta(seconds=3)

# Why a request about a round lapses.
ENDED_FIRST = "The round ended first."


def start(state: TableState, seats: list[Seat], dealer_id: int | None) -> None:
    table, rules = state.table, state.rules
    button, draw = _next_button(state, seats)
    seats, button, posts = blinds.line_up(state, seats, button)
    time_bank.refill(seats)
    sets = rules.sets_in_play(len(seats))
    sets_aside = sets < len(rules.sets) and table.commitment
    committed = decks.cards_of(decks.secret_of(state.deck)) if sets_aside else []
    started = _create(
        state,
        dealer_id=dealer_id,
        clocks=_clocks(table),
        seats=[
            {
                "seat": seat.number,
                "stack": state.stacks[seat.player_id],
                "player": seat.player_id,
                "name": seat.player.username,
                **({"posts": posts[seat.number]} if seat.number in posts else {}),
            }
            for seat in seats
        ],
        button=button,
        draw=draw,
        cuts={str(seat.number): seat.cut for seat in seats if seat.cut},
        set_aside=[card._asdict() for card in committed if card.set > sets],
    )
    for seat in state.seats:
        seat.cut = ""
    state.round, table.round_id = started, started.pk
    table.button, table.starts_at, table.shown_after = button, None, None
    table.typing_in_round = table.by_hand and not table.reader_only
    if table.rounds_left:
        table.rounds_left -= 1
    state.steps, state.all_steps, state.step_rows, state.round_views = [], [], [], {}
    state.unreadable = state.ended = state.archive = state.void_reason = None
    state.round_rules = rules
    cards = [] if started.by_hand else decks.for_dealing(started, rules, state.deck)
    state.play = replay(state, started, cards)
    _record(state, started, state.play, Step.By.DEALER)


def _clocks(table: Table) -> dict[str, int]:
    return {"bet": table.bet_seconds, "decide": table.decide_seconds}


def replay(state: TableState, live: Round, deck: Iterable[Card]) -> Play:
    """Play the round's moves so far again, with these cards."""
    if state.unreadable:
        raise state.unreadable
    rules, posts = state.round_rules, posts_of(live.seats)
    play = Play(rules, live.stacks, deck, live.button, by_hand=live.by_hand, posts=posts)
    for step in state.steps:
        if step.move:
            play.move(step.move)
    return play


def resume(state: TableState, live: Round) -> Play:
    """Return the running game. If it is not in memory, replay it and verify its events."""
    if state.play is None:
        try:
            if live.by_hand:
                play = replay(state, live, dealt_cards(decks.card_reads(live.pk)))
            else:
                play = replay(state, live, decks.for_dealing(live, state.round_rules, state.deck))
        except ValueError as error:
            raise ReplayMismatch from error
        if not same_events(state.events, play.felt.events):
            raise ReplayMismatch
        state.play = play
    return state.play


def play_move(state: TableState, live: Round, asked: Mapping[str, Any], by: str) -> None:
    play = resume(state, live)
    prompt_id = play.felt.prompts[asked["seat"]]["id"]
    move = play.move(asked)
    time_bank.put_back(state)
    _record(state, live, play, by, prompt_id, move.for_record())


def take_card(state: TableState, live: Round, cards: list[Card]) -> None:
    """Continue with a newly read real card. `cards` is all that have been read, ending with it."""
    play, stored = replay(state, live, cards), state.events
    if not same_events(stored, play.felt.events[: len(stored)]):
        raise ReplayMismatch
    state.play = play
    _record(state, live, play, Step.By.DEALER)


def rewind(state: TableState, live: Round, to: int, play: Play) -> None:
    """Keep the first `to` events, and go on from there as `play` does."""
    marker: list[Event] = [({"kind": "rewind", "to": to}, None)]
    undoing = Played(None, None, Step.By.DEALER, state.now, marker)
    *state.steps, _ = after_rewinds([*state.steps, undoing])
    state.play, state.round_views = play, {}
    _record(state, live, play, Step.By.DEALER)
    state.all_steps[-1] = undoing._replace(events=marker + state.steps[-1].events)


def answer_all(state: TableState, live: Round, by: str) -> None:
    """Play the default of each prompt that is open now, and of none that those answers open."""
    for seat, prompt in sorted(resume(state, live).felt.prompts.items()):
        move = {"action": TIMEOUT if by == Step.By.CLOCK else prompt["default"]}
        if state.table.tournament_id:
            sitter = state.seat_of(live.players[seat])
            move = tournament_play.forced_move(state, sitter, prompt) or move
        if not live.next_card:
            play_move(state, live, {"seat": seat, **move}, by)


def restart_clock(state: TableState, live: Round) -> None:
    """Start the turn again in full. No clock runs during a pause, or while a real card is due."""
    time_bank.put_back(state, all_of_it=True)
    state.table.asked_at, state.table.deadline = state.now, None
    if not live.next_card and state.table.status == Table.Status.OPEN:
        clock = next(part["clock"] for part, _ in reversed(state.events) if part["kind"] == "ask")
        state.table.deadline = state.now + timedelta(seconds=live.clocks[clock])


def doubts(live: Round) -> list[Request]:
    """Return the waiting requests that put a real card in doubt. Play waits for all of them."""
    if not live.by_hand:
        return []
    replacements, voids = approvals.waiting(Replacement), approvals.waiting(VoidRequest)
    return [*replacements.filter(round=live), *voids.filter(round=live)]


def void(state: TableState, live: Round, actor_id: int | None, reason: str) -> None:
    state.void_reason = reason
    if state.unreadable:  # Some of its steps are missing, or could not be authenticated.
        live.notes = [*(live.notes or ()), {"code": "note.unverified"}]
    _post(state, chips.void_refunds(live.table_id, live.pk, actor_id))
    blinds.owe_again(state, live)
    time_bank.put_back(state, all_of_it=True)
    _end(state, live, Round.Status.VOID)


def retire_deck(state: TableState) -> None:
    """Archive a committed deck that will never be played."""
    if state.table.commitment and state.rules.sets:
        unplayed = _create(state, status=Round.Status.UNPLAYED, dealer_id=state.table.dealer_id)
        _reveal(state, unplayed, [])
    state.table.commitment, state.deck = "", None


def commit_deck(state: TableState) -> None:
    state.deck = decks.commit_next(state.table, state.rules, state.now)


def replace_deck(state: TableState) -> None:
    """Commit a new deck between rounds. The cuts are dropped, since the server knew them before it
    shuffled, and the players get the usual time to cut again."""
    retire_deck(state)
    state.table.starts_at = None
    commit_deck(state)
    for seat in state.seats:
        seat.cut = ""


def _reveal(state: TableState, round_: Round, steps: list[Played]) -> Ended:
    """Decrypt a round's cards for its archive. If their key is lost, it ends all the same."""
    secret = ""
    with suppress(CardKeyMissing):
        if round_.by_hand:
            decks.reveal_cards(round_.pk)
        else:
            secret = decks.secret_of(state.deck)
    ended = Ended(round_, steps, (utc_text(state.deck.sealed_at), secret) if state.deck else None)
    state.unsaved.ended.append(ended)
    return ended


def _create(state: TableState, **fields: Any) -> Round:
    table = state.table
    return Round(
        id=sql.next_ids(Round, 1)[0],
        table_id=table.pk,
        number=table.deck_number,
        commitment=table.commitment,
        deck=table.deck,
        game=table.game,
        game_version=state.rules.version,
        terms=state.rules.terms,
        started_at=state.now,
        **fields,
    )


def _next_button(state: TableState, seats: list[Seat]) -> tuple[int | None, list[Any] | None]:
    """Move the button clockwise, skipping its last player. A first button comes with its draw."""
    last, numbers = state.table.button, [seat.number for seat in seats]
    if not state.rules.is_poker:
        return None, None
    if last is not None:
        holder = state.round and state.round.players.get(last)
        others = [seat.number for seat in seats if seat.player_id != holder] or numbers
        return next((number for number in others if number > last), others[0]), None
    chance = decks.source.get()
    drawn = state.rules.draw_for_button(numbers, iter(chance.sample(PACK, len(PACK))))
    return drawn or (chance.choice(numbers), None)


def _record(
    state: TableState,
    live: Round,
    play: Play,
    by: str,
    prompt: int | None = None,
    move: dict[str, Any] | None = None,
) -> None:
    stored = sum(len(step.events) for step in state.steps)
    step = Played(prompt, move, by, state.now, play.felt.events[stored:])
    state.all_steps.append(step)
    state.steps.append(step)
    state.played = True
    live.next_card = play.next_card
    public = [part for part, _ in step.events]
    if is_tournament := state.table.tournament_id is not None:
        state.stacks |= {player: play.felt.stacks[seat] for seat, player in live.players.items()}
    else:
        numbered = enumerate(public, stored)
        _post(state, chips.postings(live.table_id, live.pk, live.players, numbered))
    if play.finished:
        if not is_tournament:
            live.house, live.commission = play.felt.house, play.felt.commission
        _count_timeouts(state, live)
        _reset_time_sat_out(state, live, play)
        _end(state, live, Round.Status.FINISHED)
        return
    if move is None or live.next_card or any(part["kind"] == "ask" for part in public):
        restart_clock(state, live)
    hurry_the_absent(state, play)


def hurry_the_absent(state: TableState, play: Play) -> None:
    """Shorten the clock if it waits only for players who are not there."""
    table = state.table
    away = [seat for seat in state.seats if is_away(state, seat)]
    if table.deadline and away and play.felt.prompts.keys() <= {seat.number for seat in away}:
        wait = tournament_play.AWAY_CLOCK if table.tournament_id else GONE_CLOCK
        table.deadline = min(table.deadline, state.now + wait)


def is_away(state: TableState, seat: Seat) -> bool:
    return bool(seat.sitting_out or seat.leaving) if state.table.tournament_id else has_gone(seat)


def has_gone(seat: Seat) -> bool:
    """Return whether the player asked to leave, and then let a turn run out."""
    return seat.leaving and seat.sitting_out == Seat.Out.TIMEOUTS


def _post(state: TableState, postings: list[Posting]) -> None:
    state.postings += postings
    for posting in postings:
        if posting.player_id is not None:
            stack = accounts.seat(state.table.pk, posting.player_id)
            sign = (posting.destination == stack) - (posting.source == stack)
            state.stacks[posting.player_id] += sign * posting.amount


def _count_timeouts(state: TableState, live: Round) -> None:
    """A round counts against a player whose last move in it was the clock's."""
    last = {step.move["seat"]: step.by for step in state.steps if step.move}
    for seat in state.seats:
        by = last.get(live.seat_of(seat.player_id))
        if by == Step.By.PLAYER:
            seat.timeouts = 0
        elif by == Step.By.CLOCK:
            seat.timeouts += 1


def _reset_time_sat_out(state: TableState, live: Round, play: Play) -> None:
    """Whoever was dealt cards may sit out for the whole ten minutes again."""
    dealt_in = {live.players.get(seat) for seat, cards in play.felt.hands.items() if cards}
    for seat in state.seats:
        if seat.player_id in dealt_in:
            earlier, seat.seconds_out = timedelta(seconds=seat.seconds_out), 0
            seat.out_since = seat.out_since and seat.out_since + earlier


def _end(state: TableState, live: Round, status: str) -> None:
    table = state.table
    live.status, live.next_card, live.taken_back, state.play = status, None, None, None
    table.asked_at = table.deadline = None
    if table.tournament_id:
        tournament_play.settle(state, live)
    if live.by_hand:
        table.typing_in_round = False
    for model in (VoidRequest, Replacement) if live.void_asked or live.by_hand else ():
        for asked in model.objects.filter(round=live, status="pending"):
            approvals.lapse(asked, ENDED_FIRST)
            if status == Round.Status.FINISHED:
                what = f"{approvals.describe(asked)} was never decided: “{asked.reason}”."
                alert_settled_in_doubt(live, what)
    if table.terms_notice and _all_have_met_new_terms(state, live):
        table.terms_notice = ""
    state.ended = _reveal(state, live, state.all_steps)
    commit_deck(state)


def alert_settled_in_doubt(ended: Round, doubt: str, raised_by: User | None = None) -> None:
    message = f"Round {ended.pk} has been settled, but {doubt} Check whether it needs a correction."
    about = {"table_id": ended.table_id, "round_id": ended.pk, "raised_by": raised_by}
    oversight.alert("round_in_doubt", f"round:{ended.pk}", message, **about)


def _all_have_met_new_terms(state: TableState, ended: Round) -> bool:
    """A player who sat this round out has not played under the new terms, and needs the notice."""
    changed_at = state.table.terms_changed_at or state.now
    earlier = [seat for seat in state.seats if seat.joined_at <= changed_at]
    under_them = (state.round_rules, ended.clocks) == (state.rules, _clocks(state.table))
    return under_them and all(ended.seat_of(s.player_id) for s in earlier)

"""Replacing a wrong real card: two people, and only while nobody has moved since it was dealt."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from ledger.controls import approvals, oversight
from ledger.core.refusals import Missing, Refusal

from ...models import Replacement, Round, Source, Table
from ...rules.commentary import NO_PLAYERS
from ...rules.engine.cards import Card, face
from ...rules.engine.felt import BOARD, HOUSE, Event
from ...rules.engine.play import Play
from ...rules.fairness import by_hand
from ...tables.engine import lifecycle, rounds
from ...tables.engine.state import TableState
from ...tables.staff.voids import RoundApproval
from .. import real
from . import reading
from .reading import Read


class _Plan(NamedTuple):
    # The wrong card's event, and its number in the round.
    wrong: dict[str, Any]
    number: int
    play: Play


class ReplacementApproval(RoundApproval):
    name, label = "replacement", "Wrong card"
    log_actions = {"approve": "replace_card"}

    def describe(self) -> str:
        where = f"round {self.request.round_id} at {self.request.round.table}"
        return f"the replacement of card {self.request.position + 1} in {where}"

    def details(self) -> Iterator[str]:
        """Name the cards only if the wrong one lies face up, where everybody has seen it."""
        request, state = self.request, TableState(self.request.round.table_id)
        try:
            _, wrong = _replaceable(state, request.round, request.position)
        except Refusal as refusal:
            yield refusal.message
            return
        holders = {HOUSE: "the house hand", BOARD: "the board"}
        holders |= {at["seat"]: f"{at['name']}, in seat {at['seat']}" for at in request.round.seats}
        yield f"It was dealt to {holders[wrong['seat']]}."
        if "card" in wrong and not state.key_missing:
            new = real.unhide(request.hidden, request.round_id, request.position)
            yield f"It was read as {face(wrong['card'])}, and will be {face(new)}."
        elif "card" not in wrong:
            yield "It is face down, so neither card is shown."
        yield "The players will be told."

    def log_facts(self) -> dict[str, Any]:
        return {"position": self.request.position, "source": self.request.source}

    def on_approved(self) -> None:
        self.request.decided_at = self.state.now  # The audit pack dates it by the new card.
        self.save()  # The new card may end the round, which lapses any request still pending.
        self._resume()
        _replace(self.state, self.live, self.request)

    def on_rejected(self) -> None:
        self._resume()

    def _resume(self) -> None:
        table = self.state.table
        if table.paused_at and table.paused_at == self.request.paused_at and not table.fault:
            lifecycle.resume(self.state)
            rounds.restart_clock(self.state, self.live)


def ask(table_id: int, read: Read, reason: str) -> Replacement:
    """Pauses the table, so that nobody moves on the wrong card. It takes the place of any earlier
    request in the round."""
    reason, made = oversight.need_reason(reason), []

    def request(state: TableState, named: Round) -> None:
        _, wrong = _replaceable(state, named, read.position)
        reading.require_allowed(state, named, read, real.reads(named.pk), up="card" in wrong)
        try:
            _plan(state, named, read.position, read.card)
        except Refusal as refusal:  # It tells that the card is in nobody's hand.
            raise reading.Misread(refusal) from None
        table, paused_at = state.table, None
        for earlier in approvals.waiting(Replacement).filter(round=named):
            paused_at = earlier.paused_at
            approvals.lapse(earlier, f"{read.dealer} asked for another replacement.")
        if table.status == Table.Status.OPEN:
            table.status, table.deadline = Table.Status.PAUSED, None
            table.paused_at = paused_at = state.now
        hidden = real.hide(read.card, named.pk, read.position)
        about = {"position": read.position, "hidden": hidden, "source": read.source}
        asked = {"reason": reason, "asked_by": read.dealer, "paused_at": paused_at}
        made.append(approvals.ask(Replacement(round=named, **about, **asked)))
        reading.count_guess(state, named, "ask_replacement")

    reading.at_table(table_id, read, request)
    return made[0]


def _replace(state: TableState, live: Round, request: Replacement) -> None:
    card = real.unhide(request.hidden, live.pk, request.position)
    read = Read(live.pk, request.position, card, Source(request.source), request.asked_by)
    wrong, number, play = _plan(state, live, read.position, read.card)
    seat, more = wrong["seat"], {"reason": request.reason, "approved_by": request.decided_by}
    reading.store(state, read, by_hand.REPLACED, seat=seat, keeps=len(play.felt.dealt), **more)
    left = by_hand.cards_left(state.round_rules.deck(len(live.seats)), real.reads(live.pk))
    if min(left.values()) < 0:
        raise _too_late("The new card has been dealt or burned since")
    names = NO_PLAYERS | {each["seat"]: each["name"] for each in live.seats}
    note = {"code": "note.replaced_hidden", "who": names[seat], "reason": request.reason}
    if "card" in wrong:
        note |= {"code": "note.replaced", "old": wrong["card"], "card": read.card}
    live.notes = [*(live.notes or ()), note]
    rounds.rewind(state, live, number, play)


def _replaceable(state: TableState, named: Round, position: int) -> tuple[int, dict[str, Any]]:
    """The card's event, and its number."""
    if named != state.live_round:
        raise Refusal("round_ended", "That round has ended. Correct it by an adjustment.")
    parts = [public for public, _ in state.events]
    for number, part in enumerate(parts):
        if part["kind"] == "card" and part["position"] == position:
            if any(later["kind"] in ("move", "chips", "show") for later in parts[number:]):
                raise _too_late("Play has gone on since that card was dealt")
            return number, part
    raise Missing("dealt card")


def _plan(state: TableState, live: Round, position: int, card: Card) -> _Plan:
    """The new card may send later ones elsewhere, as a four does. Those are then read again."""
    number, wrong = _replaceable(state, live, position)
    cards = by_hand.dealt_cards(real.reads(live.pk))
    cards[position] = card
    before, after = _places(state.events), _places(rounds.replay(state, live, cards).felt.events)
    keeps = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))
    if not all(up for _, up in before[keeps:]):
        raise _too_late("A face-down card that has been seen would go to another hand")
    return _Plan(wrong, number, rounds.replay(state, live, cards[:keeps]))


def _places(events: Sequence[Event]) -> list[tuple[int, bool]]:
    """The seat of each card, and whether it lay face up."""
    return [(part["seat"], "card" in part) for part, _ in events if part["kind"] == "card"]


def _too_late(why: str) -> Refusal:
    return Refusal("needs_void", f"{why}, so it cannot be replaced. Void the round.")

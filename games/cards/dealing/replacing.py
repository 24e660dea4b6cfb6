"""Replacing a wrong real card: two people, and only while nobody has moved since it was dealt."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ledger.controls import oversight, persons
from ledger.core.refusals import Missing, Refusal
from ledger.models import User

from ...models import Replacement, Round, Source, Table
from ...rules.commentary import NO_PLAYERS
from ...rules.engine.cards import Card
from ...rules.engine.felt import Event
from ...rules.engine.play import Play
from ...rules.fairness import by_hand
from ...tables.engine import lifecycle, rounds
from ...tables.engine.locking import locked, pausing_on_fault
from ...tables.engine.state import TableState
from .. import real
from . import reading
from .reading import Read

Status = Replacement.Status


class _Plan(NamedTuple):
    # The wrong card's event, and its number in the round.
    wrong: dict[str, Any]
    number: int
    play: Play


def waiting() -> QuerySet[Replacement]:
    return Replacement.objects.filter(status=Status.PENDING, round__ended_at=None)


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
        table, earlier = state.table, waiting().filter(round=named)
        paused_at = earlier.values_list("paused_at", flat=True).first()
        earlier.update(status=Status.LAPSED, decided_at=state.now)
        if table.status == Table.Status.OPEN:
            table.status, table.deadline = Table.Status.PAUSED, None
            table.paused_at = paused_at = state.now
        hidden = real.hide(read.card, named.pk, read.position)
        about = {"position": read.position, "hidden": hidden, "source": read.source}
        asked = {"reason": reason, "asked_by": read.dealer, "asked_at": state.now}
        made.append(named.replacements.create(**about, **asked, paused_at=paused_at))
        reading.log_guess(state, named, read, "ask_replacement", reason)

    reading.at_table(table_id, read, request)
    return made[0]


def decide(supervisor: User, request_id: int, approve: bool, reason: str = "") -> Replacement:
    """Either way, a table that the request paused goes on. Deciding the same way twice does
    nothing more."""
    found = Replacement.objects.filter(pk=request_id)
    table_id = found.values_list("round__table", flat=True).first()
    if table_id is None:
        raise Missing("request")
    status = Status.APPROVED if approve else Status.REJECTED
    with pausing_on_fault(table_id), locked(table_id) as state:
        request, live, table = found.get(), state.live_round, state.table
        if request.status == status:
            return request
        if request.status != Status.PENDING or live is None or live.pk != request.round_id:
            raise already_decided(request)
        if approve:
            persons.require_different(
                [request.asked_by_id],
                supervisor,
                f"round:{live.pk}",
                describe(request),
                player_ids=[seat["player"] for seat in live.seats],
                at=state.now,
            )
        request.status, request.decided_by, request.decided_at = status, supervisor, state.now
        request.save()
        action = "replace_card" if approve else "reject_replacement"
        after = {"position": request.position}
        oversight.log(supervisor, action, f"round:{live.pk}", reason or request.reason, after=after)
        if table.paused_at and table.paused_at == request.paused_at and not table.fault:
            lifecycle.resume(state)
            rounds.restart_clock(state, live)
        if approve:
            _replace(state, live, request)
    return request


def describe(request: Replacement) -> str:
    where = f"round {request.round_id} at {request.round.table.name}"
    return f"the replacement of card {request.position + 1} in {where}"


def already_decided(request: Replacement) -> Refusal:
    status = Status.LAPSED if request.status == Status.PENDING else request.status
    return Refusal("already_decided", f"That request is already {status}.")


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
    if named is not state.live_round:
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

"""Dealing, burning and replacing real cards. No response or log line names a face-down card.

A replacement needs two people, and is possible only while nobody has moved since the wrong card.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from ledger.controls import approvals, oversight
from ledger.core.models import get_or_missing
from ledger.core.refusals import Forbidden, Invalid, Missing, Refusal
from ledger.models import Alert, User

from ..models import CardRead, Replacement, Round, Source, Table
from ..rules.commentary import NO_PLAYERS
from ..rules.engine.cards import Card, face
from ..rules.engine.felt import BOARD, HOUSE, Event
from ..rules.engine.play import Play
from ..rules.fairness import by_hand
from ..tables.engine import lifecycle, loading, rounds
from ..tables.engine.locking import locked, pausing_on_fault
from ..tables.engine.state import TableState
from ..tables.engine.view import Views
from ..tables.staff.voids import RoundApproval
from . import decks, readers
from .vault import CardKeyMissing

LONGEST_WAIT = timedelta(minutes=1)
# Each guess reveals something of a hidden card, so a round allows only this many.
MOST_GUESSES = 5


class Read(NamedTuple):
    round: int
    position: int
    card: Card
    source: Source
    # None from a shoe, whose cards are recorded under the table's dealer.
    dealer: User | None


class Misread(Exception):
    """Wraps a refusal that is raised only after its guess has been committed."""


@contextmanager
def _locked_round(table_id: int, read: Read) -> Iterator[tuple[TableState, Round]]:
    """Lock the table, and yield it with the round that the read names."""
    refusal: Refusal | None = None
    with pausing_on_fault(table_id), locked(table_id) as state:
        if not state.table.by_hand:
            raise Refusal("sealed_deck", "Software deals this table's cards.")
        named = state.round
        if named is None or named.pk != read.round:
            here = Round.objects.filter(table=table_id)
            named = get_or_missing(here.filter(pk=read.round), "round at this table")
        try:
            yield state, named
        except Misread as misread:
            refusal = misread.args[0]
            _log_guess(state, named, read, refusal.code)
    if refusal:
        raise refusal


def deal_card(table_id: int, read: Read) -> Views:
    """Deal the card that the round waits for. Sending the same card again is harmless."""
    with _locked_round(table_id, read) as (state, named):
        reads = decks.card_reads(named.pk)
        cards = by_hand.dealt_cards(reads)
        if read.position < len(cards):
            # Whether a repeat matches would tell a dealer who is guessing what the card is.
            stored = by_hand.standing(reads)[0][read.position]
            _require_reader(state, named, read, seen=stored["source"] == Source.TYPED)
            conflicts = named.guesses.filter(action="card_conflict").count()
            if conflicts >= MOST_GUESSES or cards[read.position] != read.card:
                raise Misread(Refusal("card_conflict", "A card has already been read there."))
        else:
            state.require(Table.Status.OPEN)
            wanted = named.next_card
            if wanted is None or wanted["position"] != read.position:
                raise Refusal("no_card_wanted", "The round is not waiting for that card.")
            if not by_hand.cards_left(state.round_rules.deck(len(named.seats)), reads).total():
                raise Refusal("needs_void", "Too many cards were burned to finish. Void the round.")
            _require_in_deck(state, named, read, reads, up=wanted["up"])
            _store(state, read, by_hand.DEALT, seat=wanted["seat"])
            rounds.take_card(state, named, [*cards, read.card])
    return state.views


def burn_card(table_id: int, read: Read, reason: str, exposed: bool) -> Views:
    """Take the card that would be dealt at `position` out of the round.

    If it was exposed, everybody is told which card it is, since some have seen it.
    """
    reason = oversight.need_reason(reason)
    with _locked_round(table_id, read) as (state, named):
        reads = decks.card_reads(named.pk)
        dealt, burned = by_hand.standing(reads)
        # Checked before the repeat, or a dealer could guess an earlier burned card freely.
        if named is not state.live_round or read.position != len(dealt):
            raise Refusal("no_card_wanted", "The round has moved on. Nothing more was burned.")
        _require_reader(state, named, read, seen=exposed)
        if (read.position, read.card) not in [(each["position"], each["card"]) for each in burned]:
            _require_in_deck(state, named, read, reads, up=exposed)
            _store(state, read, by_hand.BURNED, reason=reason)
            shown = {"code": "note.burned_exposed", "card": read.card}
            note = shown if exposed else {"code": "note.burned"}
            named.notes = [*(named.notes or ()), note | {"reason": reason}]
            oversight.log(read.dealer, "burn_card", f"round:{named.pk}", reason)
            # A successful burn reveals that the card is in nobody's hand.
            if read.source == Source.TYPED and not state.table.typing_in_round:
                _log_guess(state, named, read, "typed_burn")
    return state.views


def _require_in_deck(
    state: TableState, live: Round, read: Read, reads: list[Any], up: bool
) -> None:
    _require_reader(state, live, read, seen=up)
    if by_hand.cards_left(state.round_rules.deck(len(live.seats)), reads)[read.card] <= 0:
        message = "That card is not in this round's deck, or is no longer. Read it again."
        raise Misread(Invalid("card_not_in_deck", message))


def _require_reader(state: TableState, named: Round, read: Read, seen: bool) -> None:
    """Refuse a typed card, unless the round allows typing or the dealer has `seen` it anyway."""
    if read.source != Source.TYPED or (state.table.typing_in_round and named is state.live_round):
        return
    if not seen:
        raise Forbidden(
            "reader_needed",
            "In this round a face-down card must come from a reader, with a code that does not"
            " spell out the card. Do not look at it.",
        )
    # A typed card is refused if it is in somebody's hand, so the number of tries is limited.
    if named.guesses.count() >= MOST_GUESSES:
        message = "Too many cards were refused, corrected or burned in this round. Use the reader."
        raise Forbidden("reader_needed", message)


def _store(state: TableState, read: Read, event: str, **more: Any) -> None:
    dealer_id = read.dealer.pk if read.dealer else state.table.dealer_id
    if dealer_id is None:
        raise Refusal("no_dealer", "This table has no dealer. One must take it over first.")
    CardRead.objects.create(
        round_id=read.round,
        event=event,
        position=read.position,
        hidden=decks.hide_card(read.card, read.round, read.position),
        source=read.source,
        dealer_id=dealer_id,
        at=state.now,
        **more,
    )


def _log_guess(state: TableState, named: Round, read: Read, action: str) -> None:
    about = {"position": read.position, "source": read.source}
    oversight.log(read.dealer, action, f"round:{named.pk}", after=about)
    _count_guess(state, named, action)


def _count_guess(state: TableState, named: Round, action: str) -> None:
    named.guesses.create(action=action)
    if named.guesses.count() == MOST_GUESSES:
        message = (
            f"{MOST_GUESSES} cards were refused, corrected or burned by typing in one round at"
            f" {state.table.name}. The reader may be failing, or somebody may be trying to guess a"
            " hidden card."
        )
        oversight.alert("misreads", f"round:{named.pk}", message, table_id=named.table_id)


class ReplacementApproval(RoundApproval):
    name, label = "replacement", "Wrong card"
    log_actions = {"approve": "replace_card"}

    def describe(self) -> str:
        where = f"round {self.request.round_id} at {self.request.round.table}"
        return f"the replacement of card {self.request.position + 1} in {where}"

    def details(self) -> Iterator[str]:
        """Name the cards only if the wrong one lies face up, where everybody has seen it."""
        request, state = self.request, loading.load(self.request.round.table_id)
        try:
            _, wrong = _replaceable(state, request.round, request.position)
        except Refusal as refusal:
            yield refusal.message
            return
        holders = {HOUSE: "the house hand", BOARD: "the board"}
        holders |= {at["seat"]: f"{at['name']}, in seat {at['seat']}" for at in request.round.seats}
        yield f"It was dealt to {holders[wrong['seat']]}."
        if "card" not in wrong:
            yield "It is face down, so neither card is shown."
        else:
            try:
                new = decks.unhide_card(request.hidden, request.round_id, request.position)
                yield f"It was read as {face(wrong['card'])}, and will be {face(new)}."
            except CardKeyMissing:
                yield "This server lacks the card key that the new card was encrypted with."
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


def ask_replacement(table_id: int, read: Read, reason: str) -> Replacement:
    """Pause the table and ask to replace a card. Any earlier request in the round lapses."""
    reason = oversight.need_reason(reason)
    with _locked_round(table_id, read) as (state, named):
        _, wrong = _replaceable(state, named, read.position)
        _require_in_deck(state, named, read, decks.card_reads(named.pk), up="card" in wrong)
        try:
            _replay_with(state, named, read.position, read.card)
        except Refusal as refusal:  # The refusal reveals that the card is in nobody's hand.
            raise Misread(refusal) from None
        table, paused_at = state.table, None
        for earlier in approvals.waiting(Replacement).filter(round=named):
            paused_at = earlier.paused_at
            approvals.lapse(earlier, f"{read.dealer} asked for another replacement.")
        if table.status == Table.Status.OPEN:
            table.status, table.deadline = Table.Status.PAUSED, None
            table.paused_at = paused_at = state.now
        hidden = decks.hide_card(read.card, named.pk, read.position)
        about = {"position": read.position, "hidden": hidden, "source": read.source}
        asked = {"reason": reason, "asked_by": read.dealer, "paused_at": paused_at}
        request = approvals.ask(Replacement(round=named, **about, **asked))
        _count_guess(state, named, "ask_replacement")
    return request


def _replace(state: TableState, live: Round, request: Replacement) -> None:
    card = decks.unhide_card(request.hidden, live.pk, request.position)
    read = Read(live.pk, request.position, card, Source(request.source), request.asked_by)
    number, wrong = _replaceable(state, live, read.position)
    play = _replay_with(state, live, read.position, read.card)
    seat, more = wrong["seat"], {"reason": request.reason, "approved_by": request.decided_by}
    _store(state, read, by_hand.REPLACED, seat=seat, keeps=len(play.felt.dealt), **more)
    left = by_hand.cards_left(state.round_rules.deck(len(live.seats)), decks.card_reads(live.pk))
    if min(left.values()) < 0:
        raise _too_late("The new card has been dealt or burned since")
    names = NO_PLAYERS | live.names
    note = {"code": "note.replaced_hidden", "who": names[seat], "reason": request.reason}
    if "card" in wrong:
        note |= {"code": "note.replaced", "old": wrong["card"], "card": read.card}
    live.notes = [*(live.notes or ()), note]
    rounds.rewind(state, live, number, play)


def _replaceable(state: TableState, named: Round, position: int) -> tuple[int, dict[str, Any]]:
    """Return the number and event of the card at this position, if it can still be replaced."""
    if named != state.live_round:
        raise Refusal("round_ended", "That round has ended. Correct it by an adjustment.")
    parts = [public for public, _ in state.events]
    for number, part in enumerate(parts):
        if part["kind"] == "card" and part["position"] == position:
            if any(later["kind"] in ("move", "chips", "show") for later in parts[number:]):
                raise _too_late("Play has gone on since that card was dealt")
            return number, part
    raise Missing("dealt card")


def _replay_with(state: TableState, live: Round, position: int, card: Card) -> Play:
    """Replay the deal with the new card. Later cards that it sends elsewhere must be read again."""
    cards = by_hand.dealt_cards(decks.card_reads(live.pk))
    cards[position] = card
    before, after = _places(state.events), _places(rounds.replay(state, live, cards).felt.events)
    keeps = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))
    if not all(up for _, up in before[keeps:]):
        raise _too_late("A face-down card that has been seen would go to another hand")
    return rounds.replay(state, live, cards[:keeps])


def _places(events: Sequence[Event]) -> list[tuple[int, bool]]:
    """Return the seat of each card, and whether it lay face up."""
    return [(part["seat"], "card" in part) for part, _ in events if part["kind"] == "card"]


def _too_late(why: str) -> Refusal:
    return Refusal("needs_void", f"{why}, so it cannot be replaced. Void the round.")


def alert_stalled_deals(now: datetime) -> None:
    """Alert on tables that wait for a card or lack a reader, since no timer advances them."""
    stalled = Table.objects.filter(
        status=Table.Status.OPEN, round__next_card__isnull=False, asked_at__lte=now - LONGEST_WAIT
    )
    causes = {
        table.pk: f"{table.name} has been waiting for a card for over a minute."
        for table in stalled
    }
    with_cards = Table.objects.filter(status=Table.Status.OPEN, deck=Table.DeckKind.REAL)
    for table in filter(readers.lacks_reader, with_cards):
        causes.setdefault(table.pk, f"{table.name}: {readers.NO_READER}")
    for table_id, message in causes.items():
        oversight.alert("stalled", f"table:{table_id}", message, table_id=table_id)
    waiting = Alert.objects.filter(kind="stalled", resolved_at=None)
    for alert in waiting.exclude(table_id__in=causes):
        oversight.withdraw_alert(alert.kind, alert.subject, "The table no longer waits.")
        if with_cards.filter(pk=alert.table_id or 0, pace=Table.Pace.AUTO, starts_at=None).exists():
            with locked(alert.table_id or 0):
                pass  # Saving schedules the round that a reader now allows.

"""Ended rounds: their replays, records, disputes, proofs and hand histories (PHH)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from datetime import timedelta
from functools import lru_cache
from itertools import islice
from typing import Any, cast

from django.conf import settings
from django.core import signing
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from ledger.controls import oversight
from ledger.core.days import Period
from ledger.core.languages import say
from ledger.core.money import currency, in_units
from ledger.core.refusals import Forbidden, Missing
from ledger.core.roles import CASHIERS, READERS
from ledger.models import Adjustment, Alert, Operator, User

from ..cards import decks
from ..models import Deck, Round, Step
from ..rules.fairness.by_hand import dealt_cards
from ..rules.fairness.proof import deal_rules, dealing_of, seen_from
from ..rules.fairness.sealing import Sealed, commitment
from ..rules.phh.writing import as_text, fields_of
from ..rules.picture import private_pictures
from ..rules.poker.flop import FlopGame
from ..rules.registry import GAMES
from ..wording import for_the_reader
from .engine.loading import load_round
from .engine.steps import Played, after_rewinds, load_steps
from .engine.view import Worded, hands_as_seen, round_as_seen

REPLAY_LINK_LASTS = timedelta(days=7)
_BATCH = 100


def ended_round(viewer: User, round_id: int) -> Round:
    """Readers and cashiers may open any ended round, and a player or a dealer their own."""
    ended = load_round(round_id)
    theirs = ended and (ended.seat_of(viewer.pk) or ended.dealer_id == viewer.pk)
    if not (ended and ended.ended_at and (theirs or viewer.roles & (READERS | CASHIERS))):
        raise Missing("ended round")
    return ended


@for_the_reader
def frames(ended: Round, viewer_id: int) -> list[dict[str, Any]]:
    """The round after each of its steps, as the viewer saw it then."""
    made, events, rules = [], [], ended.rules
    worded: Worded = {}
    steps = load_steps(ended.pk)
    running = copy(ended)
    running.status = Round.Status.LIVE
    stages = [(running, step.events) for step in steps]
    if ended.status == Round.Status.VOID:
        stages.append((ended, []))
    elif stages:
        stages[-1] = (ended, steps[-1].events)
    for stage, new in stages:
        events += new
        shown = round_as_seen(stage, [public for public, _ in events], worded, lines=None)
        you = hands_as_seen(stage, rules, events, worded).get(viewer_id)
        made.append({"round": shown, "you": you})
    return made


def open_frames(ended: Round, reader: User) -> list[dict[str, Any]]:
    """Return the frames with every card face up, each with its time. The access is logged."""
    oversight.log(reader, "view_hands", f"round:{ended.pk}")
    events = [event for step in load_steps(ended.pk) for event in step.events]
    hands = private_pictures(ended.players, events).values()
    dealt = {card["position"]: card for own in hands for card in own["cards"]}
    # The house hand's hidden cards are in nobody's events, so they come from the deck.
    deck = load_record(ended)["deck"].split() if events else []
    times = [*(step["at"] for step in timeline(ended)), ended.ended_at]
    opened = []
    for frame, at in zip(frames(ended, reader.pk), times, strict=False):
        shown = frame["round"]
        for holder in (*shown["seats"], shown["house"]):
            for place, card in enumerate(holder["cards"]):
                if card["card"] is None and deck:
                    hidden = card | {"card": deck[card["position"]], "down": True}
                    holder["cards"][place] = dealt.get(card["position"], hidden)
        opened.append(frame | {"at": at})
    return opened


def timeline(ended: Round) -> list[dict[str, Any]]:
    """When each step was taken, and by whom."""
    steps = ended.steps.order_by("number").values("at", "by", "move")
    return [{**step, "name": step["move"] and ended.names[step["move"]["seat"]]} for step in steps]


def record(ended: Round, cards: Sequence[Sealed], moves: list[Any]) -> dict[str, Any]:
    """The round record, with the whole deck."""
    sets = decks.sets_in_play(ended, cards)
    order = decks.in_dealing_order(cards, sets, ended.commitment, ended.cuts)
    return _record(ended, [card.card for card in order], moves)


def record_by_hand(ended: Round, reads: list[dict[str, Any]], moves: list[Any]) -> dict[str, Any]:
    """With real cards, the record's deck has only the cards that were dealt."""
    return _record(ended, dealt_cards(reads), moves) | {"by_hand": reads}


def _record(ended: Round, deck: list[str], moves: list[Any]) -> dict[str, Any]:
    return {
        "id": ended.pk,
        "game": ended.game,
        "game_version": ended.game_version,
        "terms": ended.terms,
        "seats": ended.seats,
        **({"button": ended.button} if ended.button else {}),
        "deck": " ".join(deck),
        "moves": moves,
    }


class Records:
    """The decks of many ended rounds, loaded together."""

    def __init__(self, rounds: Sequence[Round]) -> None:
        self.rounds = rounds
        self._reads = decks.reads_for_records([each.pk for each in rounds if each.by_hand])
        deck = Deck.objects.filter(table=OuterRef("table"), number=OuterRef("number"))
        columns = (Subquery(deck.values(name)) for name in ("cards", "salts"))
        found = Round.objects.filter(pk__in=[each.pk for each in rounds if not each.by_hand])
        self._decks = {pk: stored for pk, *stored in found.values_list("pk", *columns)}

    def record(self, ended: Round, moves: list[Any]) -> dict[str, Any]:
        if ended.by_hand:
            return record_by_hand(ended, self._reads[ended.pk], moves)
        return record(ended, decks.open_deck(*self._decks[ended.pk]), moves)


def load_record(ended: Round) -> dict[str, Any]:
    moves = [step.move for step in load_steps(ended.pk) if step.move]
    return Records([ended]).record(ended, moves)


def dispute(player: User, round_id: int, complaint: str) -> Alert:
    ended = ended_round(player, round_id)
    return oversight.alert(
        "dispute",
        f"round:{round_id}:user:{player.pk}",
        oversight.need_reason(complaint),
        table_id=ended.table_id,
        round_id=round_id,
        raised_by=player,
    )


def disputes(ended: Round, viewer: User) -> QuerySet[Alert]:
    raised = Alert.objects.filter(kind="dispute", round_id=ended.pk).order_by("pk")
    return raised if viewer.roles & READERS else raised.filter(raised_by=viewer)


def corrections(ended: Round, viewer: User) -> QuerySet[Adjustment]:
    """Staff who may read adjustments see all, and a player their own."""
    posted = Adjustment.objects.filter(round_id=ended.pk, status="posted").exclude(amount=0)
    if not viewer.roles & (READERS | CASHIERS):
        posted = posted.filter(player=viewer)
    return posted.select_related("player").order_by("pk")


def sign_replay_link(round_id: int, player_id: int, operator: Operator) -> str:
    """Sign a link that shows an operator's support staff a round as their player saw it."""
    revocations = [operator.revocations] if operator.revocations else []
    return signing.dumps([round_id, player_id, *revocations], salt="replay")


def open_replay_link(link: str) -> tuple[Round, User]:
    try:
        round_id, player_id, *revocations = signing.loads(
            link, salt="replay", max_age=REPLAY_LINK_LASTS
        )
        player = User.objects.get(
            pk=player_id, operator__active=True, operator__revocations=sum(revocations)
        )
    except (signing.BadSignature, User.DoesNotExist):
        message = say(
            "This link is incomplete or has expired. The feed of rounds gives a fresh one."
        )
        raise Forbidden("bad_link", message) from None
    return ended_round(player, round_id), player


def proof_for(ended: Round, viewer_id: int) -> dict[str, Any]:
    """Return the proof of a deal, which reveals only the cards that this viewer was shown."""
    if ended.by_hand:
        raise Missing("proof, since the round was dealt by hand")
    shared, opened = _proofs(ended, ended.commitment)
    return shared | {"cards": opened[ended.seat_of(viewer_id)]}


@lru_cache(maxsize=64)
def _proofs(ended: Round, committed: str) -> tuple[dict[str, Any], dict[int | None, list[Any]]]:
    """Return the proof's shared part, and the cards revealed to each seat and to a spectator.

    It is cached, because all of a round's players ask as it ends, and it never changes.
    """
    events = [event for step in load_steps(ended.pk) for event in step.events]
    cards = decks.of_ended(ended)
    if not cards:  # Its key was lost.
        raise Missing("deck")
    sets = decks.sets_in_play(ended, cards)
    order = decks.in_dealing_order(cards, sets, committed, ended.cuts)
    shared = {
        "format": 1,
        "game": ended.game,
        "table": ended.table_id,
        "round": ended.number,
        "round_id": ended.pk,
        "seats": sorted(ended.stacks),
        "button": ended.button,
        "commitment": committed,
        "hashes": decks.public_hashes(ended.table_id, ended.number),
        "cuts": ended.cuts,
        "set_aside": [card._asdict() for card in cards if card.set > sets],
        "dealing": dealing_of(public for public, _ in events),
    }
    if ended.game in GAMES:
        shared["rules"] = deal_rules(GAMES[ended.game]())
    dealt = [{"dealt": place, **card._asdict()} for place, card in enumerate(order)]
    seats = (None, *ended.stacks)
    return shared, {seat: [dealt[place] for place in seen_from(events, seat)] for seat in seats}


def published_deck(table_id: int, number: int) -> dict[str, Any]:
    """Return a committed deck's public facts, whether or not it was played."""
    hashes = decks.public_hashes(table_id, number)
    if hashes is None:
        raise Missing("deck")
    played = Round.objects.filter(table=table_id, number=number)
    return {
        "commitment": commitment(hashes),
        "hashes": hashes,
        "set_aside": played.values_list("set_aside", flat=True).first() or [],
    }


def select_hands(period: Period, filters: dict[str, Any]) -> QuerySet[Round]:
    """Find finished hold'em and Omaha rounds. `filters` may have `table`, `game` and `player`."""
    lookups = {"table": "table", "game": "game", "player": "wagers__player__username"}
    flop_games = [key for key, game in GAMES.items() if issubclass(game, FlopGame)]
    found = Round.objects.filter(status=Round.Status.FINISHED, game__in=flop_games)
    found = found.filter(**period.on("ended_at"), **{lookups[n]: v for n, v in filters.items()})
    return found.select_related("table").order_by("ended_at", "pk")


def one_hand(ended: Round, viewer: User) -> str:
    """Supervisors and auditors get every hole card, and their access is logged."""
    if not _has_history(ended):
        raise Missing("hand history, which only finished hold'em and Omaha rounds have")
    whole = bool(viewer.roles & READERS)
    if whole:
        oversight.log(viewer, "view_hands", f"round:{ended.pk}")
    return _phh_text(ended, load_steps(ended.pk), None if whole else viewer.pk)


def many_hands(rounds: QuerySet[Round], viewer_id: int | None) -> Iterator[bytes]:
    """Stream a `.phhs` file. With no viewer, it includes every hole card."""
    stream, count = filter(_has_history, rounds.iterator(_BATCH)), 0
    while batch := list(islice(stream, _BATCH)):
        steps = defaultdict(list)
        rows = Step.objects.filter(round__in=batch).order_by("number")
        for round_id, events in rows.values_list("round", "events"):
            steps[round_id].append(Played(None, None, "", events))
        for ended in batch:
            count += 1
            text = _phh_text(ended, after_rewinds(steps[ended.pk]), viewer_id)
            yield f"[{count}]\n{text}\n".encode()
    if not count:
        yield b"# No hands.\n"


def _phh_text(ended: Round, steps: Sequence[Played], viewer_id: int | None) -> str:
    events = [event for step in steps for event in step.events]
    rules = cast(FlopGame, ended.rules)
    at = timezone.localtime(ended.started_at, timezone.get_default_timezone())
    open_seats = ended.stacks if viewer_id is None else [ended.seat_of(viewer_id)]
    fields = fields_of(rules, ended.stacks, ended.button or 0, events, open_seats, in_units)
    names = ended.names
    fields |= {
        "players": [names[seat] for seat in fields["seats"]],
        "hand": ended.pk,
        "table": ended.table_id,
        "_table_name": ended.table.name,
        "currency": currency().code,
        "year": at.year,
        "month": at.month,
        "day": at.day,
        "time": at.time().replace(microsecond=0),
        "time_zone": settings.TIME_ZONE,
    }
    return as_text(fields)


def _has_history(ended: Round) -> bool:
    return ended.status == Round.Status.FINISHED and isinstance(ended.rules, FlopGame)

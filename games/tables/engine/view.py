"""What each viewer is told of a table: one public part, and a part for each player.

Built from stored events alone, in the language of whoever is being answered. Staff get what a
spectator gets.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import orjson
from django.db.models import Count, OuterRef, Subquery
from django.utils.functional import cached_property

from ledger.books.chain import utc_text
from ledger.controls import restrictions
from ledger.core import languages
from ledger.core.languages import isolate, say
from ledger.core.money import show_money

from ...models import Round, Seat, Table
from ...rules import commentary
from ...rules.engine.felt import BOARD, Event, Part
from ...rules.engine.fields import Pick
from ...rules.engine.game import Game
from ...rules.engine.phrases import words
from ...rules.picture import private_pictures, public_picture
from ...wording import for_the_reader
from . import blinds, terms_notice, time_bank, waiting
from .pushes import Push
from .state import TableState

# A view has this many lines, or more if its last step told more.
COMMENTARY_LINES = 22
# One round's commentary by event number, and its hands by their cards, as far as they have been
# put into one language. The views of a round share it, so that each is worded once.
Worded = dict[int | tuple[str, ...], Any]


class Views:
    @for_the_reader
    def __init__(self, state: TableState) -> None:
        self.language = languages.current()
        self.table_id: int = state.table.pk
        self.version: int = state.table.version
        events = state.events
        worded = state.worded.setdefault(self.language, {})
        self.public = _public(state, events, worded)
        self.private = _private(state, events, worded)

    def seen_by(self, user_id: int | None) -> dict[str, Any]:
        return {**self.public, "you": self.private.get(user_id or 0)}

    def json_for(self, user_id: int) -> bytes:
        """What `seen_by` gives. A move's answer and its push share the work of writing it."""
        return self.push.seen_by(user_id)

    @cached_property
    def push(self) -> Push:
        private = {player_id: orjson.dumps(own) for player_id, own in self.private.items()}
        return Push(
            self.table_id, self.version, self.language.code, orjson.dumps(self.public), private
        )


def current_views(table_id: int) -> Views:
    return Views(TableState(table_id))


def _time(moment: datetime | None) -> str | None:
    return utc_text(moment) if moment else None


@for_the_reader
def lobby(
    statuses: Sequence[str] = (Table.Status.OPEN, Table.Status.PAUSED),
) -> list[dict[str, Any]]:
    """The tables that a player can walk up to. One query."""
    seated = Seat.objects.filter(table=OuterRef("pk"), left_at=None).values("table")
    tables = Table.objects.filter(status__in=statuses, simulated_until=None, host=None).annotate(
        taken=Subquery(seated.annotate(count=Count("*")).values("count"))
    )
    return [
        summary(table, table.rules) | {"free_seats": waiting.free_seats(table, table.taken or 0)}
        for table in tables.select_related("dealer").order_by("pk")
    ]


def summary(table: Table, rules: Game) -> dict[str, Any]:
    minimum, maximum = table.buy_ins(rules)
    return {
        "id": table.pk,
        "name": table.name,
        "game": table.game,
        "title": say(rules.title),
        "terms": rules.terms,
        "limits": rules.limits(show_money),
        "buy_in": {"min": minimum, "max": maximum},
        "capacity": table.capacity,
        "pace": table.pace,
        "deck": table.deck,
        "dealer_sees_cards": table.dealer_sees_cards,
        "dealer": table.dealer and table.dealer.username,
        "status": table.status,
        "closes_at": _time(table.closes_at),
    }


def _public(state: TableState, events: list[Event], worded: Worded) -> dict[str, Any]:
    table, shown = state.table, None
    if state.round:
        lines = max([COMMENTARY_LINES, *(len(step.events) for step in state.steps[-1:])])
        shown = round_as_seen(state.round, [public for public, _ in events], worded, lines)
        shown["deadline"] = _time(table.deadline)
    waiting_deck = {"number": table.deck_number, "commitment": table.commitment}
    return summary(table, state.rules) | {
        "version": table.version,
        "now": _time(state.now),
        "poker": state.rules.is_poker or table.button is not None,
        "stream_url": table.stream_url,
        "reader_only": table.reader_only,
        "fault": bool(table.fault),
        "held": table.held,
        "closing": table.closing,
        "starts_at": _time(table.starts_at),
        "announcement": table.announcement,
        "terms_notice": table.terms_notice and terms_notice.in_words(table, state.rules),
        "standings": table.standings,
        "private": table.host_id is not None,
        "chat": table.chat,
        "waiting": waiting.as_seen(table) if table.waiting else [],
        "next_deck": waiting_deck if table.commitment and not state.live_round else None,
        "seats": [
            {
                "seat": seat.number,
                "name": seat.player.username,
                "practice": seat.player.is_practice,
                "stack": state.stacks[seat.player_id],
                "sitting_out": bool(seat.sitting_out),
                "leaving": seat.leaving,
                "waits_for_blind": blinds.waits(state, seat),
            }
            for seat in state.seats
        ],
        "round": shown,
    }


def round_as_seen(
    round_: Round, parts: Sequence[Part], worded: Worded, lines: int | None = COMMENTARY_LINES
) -> dict[str, Any]:
    """The public side of a round, after these events. Its caller is `for_the_reader`."""
    picture = public_picture(round_.stacks, parts, show_money)
    names = {seat["seat"]: seat["name"] for seat in round_.seats}
    for seat in picture["seats"]:
        seat["name"] = names[seat["seat"]]

    def name(seat: int) -> str:
        return names[seat] if names[seat].isascii() else isolate(names[seat])

    told = list(parts)
    if round_.draw:
        told.insert(0, {"kind": "draw", "seat": round_.button, "cards": round_.draw})
    if round_.status == Round.Status.VOID:
        told.append({"kind": "void"})
        picture.update(waiting=[], clock=None, middle=0, pots=[])
        for seat in picture["seats"]:
            seat["stack"] = round_.stacks[seat["seat"]]
    if round_.next_card:
        picture.update(waiting=[], clock=None)
    sentences = islice(commentary.latest(told, name, show_money, worded), lines)
    return {
        "id": round_.pk,
        "number": round_.number,
        "game": round_.game,
        "status": round_.status,
        "deck": round_.deck,
        "next_card": round_.next_card,
        "notes": [{"code": note["code"], "text": words(note)} for note in round_.notes or ()],
        "void_reason": round_.void_reason,
        "button": round_.button,
        "commitment": round_.commitment,
        "seconds": round_.clocks.get(picture["clock"]),
        "commentary": [{"event": number, "text": text} for number, text in sentences][::-1],
        **picture,
    }


def hands_as_seen(
    round_: Round, rules: Game, events: Sequence[Event], worded: Worded
) -> dict[int, dict[str, Any]]:
    """Each player's own side of a round, by player id: a seat's next player inherits nothing."""
    players = round_.players
    board = [public["card"] for public, _ in events if public.get("seat") == BOARD]
    hands = {}
    for seat, own in private_pictures(players, events, rules.move_fields, show_money).items():
        cards = [card["card"] for card in own["cards"]]
        if round_.status == Round.Status.VOID or round_.next_card:
            own["prompt"] = None
        hand = _own_hand(rules, cards, board, own, worded) if cards else None
        hands[players[seat]] = {
            **own,
            "round_seat": seat,
            "round_cut": round_.cuts.get(str(seat)),
            "hand": hand,
        }
    return hands


def _own_hand(
    rules: Game, cards: list[str], board: list[str], own: dict[str, Any], worded: Worded
) -> Part:
    if (held := (*cards, *board)) not in worded:
        read = rules.read_hand(cards, board)
        worded[held] = read | {"words": words(read["words"])}
    hand: Part = worded[held]
    picks = (own.get(field.name) for field in rules.move_fields if isinstance(field, Pick))
    return hand | {"group": next(filter(None, picks), hand.get("group"))}


_NO_HAND: dict[str, Any] = {
    "round_seat": None,
    "round_cut": None,
    "cards": [],
    "hand": None,
    "prompt": None,
    "three": None,
}
_NO_SEAT = {
    "seat": None,
    "sitting_out": None,
    "cut": None,
    "barred": None,
    "posts_blind": False,
    "time_bank": 0,
}


def _private(state: TableState, events: list[Event], worded: Worded) -> dict[int, dict[str, Any]]:
    hands = hands_as_seen(state.round, state.round_rules, events, worded) if state.round else {}
    private = {player_id: _NO_SEAT | hand for player_id, hand in hands.items()}
    for seat in state.seats:
        out = seat.sitting_out
        private[seat.player_id] = hands.get(seat.player_id, _NO_HAND) | {
            "seat": seat.number,
            "sitting_out": {"code": out, "message": say(Seat.Out(out).label)} if out else None,
            "cut": seat.cut or None,
            "posts_blind": seat.posts_blind,
            "time_bank": time_bank.seconds_left(
                state.round_rules if state.live_round else state.rules, seat
            ),
            "barred": say(restrictions.MESSAGES[seat.barred]) if seat.barred else None,
        }
    return private

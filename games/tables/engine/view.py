"""What each viewer is told of a table: one public part, and a part for each player.

It is built from stored events, and never from the deck. Staff get what a spectator gets.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db.models import Count, OuterRef, Subquery, TextChoices
from django.utils.functional import cached_property

from ledger.books.chain import utc_text
from ledger.controls import restrictions
from ledger.core import languages
from ledger.core.languages import mark, say

from ...models import Seat, Table
from ...rules.engine.felt import Part
from ...rules.engine.game import Game
from ...rules.registry import stored_game
from ...wording import for_the_reader
from . import blinds, loading, terms_notice, time_bank, tournament_play, waiting
from .round_view import RoundView
from .state import TableState


class Views:
    """One version of a table, in the current language. Nothing in it changes afterwards."""

    @for_the_reader
    def __init__(self, state: TableState) -> None:
        table, language = state.table, languages.current().tag
        self.table_id: int = table.pk
        self.version: int = table.version
        # The version without the cuts that came last. Those change nothing in `public`.
        self.pushed_version: int = table.version - table.unpushed
        self.ended = state.ended
        self.events: Sequence[Part] = ()
        shown, hands, may_show = None, {}, set()
        if round_ := state.round:
            if language not in state.round_views:
                state.round_views[language] = RoundView(table, round_, state.round_rules)
            view: RoundView = state.round_views[language]
            view.catch_up(state.steps)
            shown = view.public(round_, state.void_reason)
            shown |= {"deadline": _time(table.deadline), "time_bank": time_bank.on_the_clock(state)}
            if table.shown_after:
                shown = view.with_shown_cards(shown, table.shown_after)
            may_show = view.may_show(round_, table.shown_after or ())
            hands, self.events = view.hands(round_), tuple(view.events)
        if language not in state.settings_views:
            state.settings_views[language] = _settings(state)
        self.public: dict[str, Any] = (
            state.settings_views[language] | _play(state) | {"round": shown}
        )
        self.private = _private(state, hands)
        for player_id, own in self.private.items():
            own["may_show"] = player_id in may_show

    def seen_by(self, user_id: int | None) -> dict[str, Any]:
        return {**self.public, "you": self.private.get(user_id or 0)}

    def json_for(self, user_id: int) -> bytes:
        """Return `seen_by` as JSON. All viewers share the work of encoding the public part."""
        return b'%s,"you":%s}' % (self._public_json[:-1], orjson.dumps(self.private.get(user_id)))

    @cached_property
    def _public_json(self) -> bytes:
        return orjson.dumps(self.public)


class Push(NamedTuple):
    """A change at a table, on its way to this process's viewers."""

    table_id: int
    # A viewer who has this version, or a later one, needs nothing.
    pushed_version: int
    # By language tag.
    views: dict[str, Views]


def views_in(language: str, state: TableState) -> Views:
    if language == languages.current().tag:
        return Views(state)
    with languages.speaking(languages.find(language) or languages.ENGLISH):
        return Views(state)


def current_views(table_id: int) -> Views:
    return Views(loading.load(table_id))


def _time(moment: datetime | None) -> str | None:
    return utc_text(moment) if moment else None


@for_the_reader
def lobby(statuses: Sequence[str] = Table.RUNNING) -> list[dict[str, Any]]:
    """List the public cash tables, in one query."""
    seated = Seat.objects.filter(table=OuterRef("pk"), left_at=None).values("table")
    tables = Table.objects.filter(
        status__in=statuses, simulated_until=None, host=None, tournament=None
    ).annotate(taken=Subquery(seated.annotate(count=Count("*")).values("count")))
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
        "limits": rules.limits(table.show_amount),
        "buy_in": {"min": minimum, "max": maximum},
        "capacity": table.capacity,
        "pace": table.pace,
        "deck": table.deck,
        "dealer_sees_cards": table.dealer_sees_cards,
        "dealer": table.dealer and table.dealer.username,
        "status": table.status,
        "closes_at": _time(table.closes_at),
    }


def _settings(state: TableState) -> dict[str, Any]:
    """Return the part of the view that changes only with the table's settings."""
    table = state.table
    return summary(table, state.rules) | {
        "stream_url": table.stream_url,
        "reader_only": table.reader_only,
        "fault": bool(table.fault),
        "held": table.held,
        "closing": table.closing,
        "until_decided": table.until_decided,
        "announcement": table.announcement,
        "terms_notice": table.terms_notice and terms_notice.in_words(table, state.rules),
        "standings": table.standings,
        "private": table.host_id is not None,
        "chat": table.chat,
        "waiting": waiting.as_seen(table),
        "tournament": _tournament(table) if table.tournament_id else None,
    }


def _reason(reasons: type[TextChoices], code: str) -> dict[str, str] | None:
    return {"code": code, "message": say(str(reasons(code).label))} if code else None


def _tournament(table: Table) -> dict[str, Any]:
    news = {"id": table.tournament_id, **(table.tournament_news or {})}
    if following := news.get("next_terms"):
        rules = stored_game(table.game, table.terms | following)
        news["next_limits"] = rules.limits(table.show_amount)
    return news | {"waits": _reason(Table.Waits, table.waits), "rounds_left": table.rounds_left}


def _play(state: TableState) -> dict[str, Any]:
    table = state.table
    waiting_deck = {"number": table.deck_number, "commitment": table.commitment}
    return {
        "version": table.version,
        "now": _time(state.now),
        "poker": state.rules.is_poker or table.button is not None,
        "starts_at": _time(table.starts_at),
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
    }


_NO_HAND: dict[str, Any] = {
    "round_seat": None,
    "round_cut": None,
    "cards": [],
    "hand": None,
    "prompt": None,
    "three": None,
    "timed_out": None,
}
_NO_SEAT = {
    "seat": None,
    "sitting_out": None,
    "cut": None,
    "barred": None,
    "posts_blind": False,
    "blind_to_post": 0,
    "time_bank": 0,
    "sit_out_at_big_blind": False,
    "auto_top_up": 0,
    "top_up_notice": None,
}
# Why an automatic top-up was refused, by error code.
_TOP_UP_REFUSALS = restrictions.MESSAGES | {
    "insufficient_funds": mark("Your wallet does not cover it."),
    "loss_limit": mark("Your loss limit does not allow it."),
    "limit_reached": mark("A limit on your wallet does not allow it."),
    "funds_held": mark("Your funds are on hold."),
    "debt_first": mark("You cannot play or withdraw until you have repaid your debt."),
    "wallet_unavailable": mark("Your wallet did not answer."),
    "bad_buy_in": mark("The stack that you chose does not suit the table's new stakes."),
    "gaming_stopped": mark("The house has stopped all gaming for now."),
    "table_closing": mark("The table is closing."),
}


def _top_up_notice(code: str) -> dict[str, str]:
    why = _TOP_UP_REFUSALS.get(code, mark("The house cannot sell you chips just now."))
    message = say("An automatic top-up failed, so it is now off. {why}", why=say(why))
    return {"code": code, "message": message}


def _private(state: TableState, hands: dict[int, dict[str, Any]]) -> dict[int, dict[str, Any]]:
    private: dict[int, dict[str, Any]] = {n: _NO_SEAT | hand for n, hand in hands.items()}
    rules = state.round_rules if state.live_round else state.rules
    for seat in state.seats:
        private[seat.player_id] = hands.get(seat.player_id, _NO_HAND) | {
            "seat": seat.number,
            "sitting_out": _reason(Seat.Out, seat.sitting_out),
            "cut": seat.cut or None,
            "posts_blind": seat.posts_blind,
            "blind_to_post": blinds.cost_to_post(state, seat),
            "sit_out_at_big_blind": seat.sit_out_at_big_blind,
            "auto_top_up": seat.auto_top_up,
            "top_up_notice": _top_up_notice(seat.top_up_refusal) if seat.top_up_refusal else None,
            "time_bank": time_bank.seconds_left(rules, seat),
            "barred": say(restrictions.MESSAGES[seat.barred]) if seat.barred else None,
        }
        prompt = private[seat.player_id]["prompt"]
        if state.table.tournament_id and prompt and tournament_play.must_bet(state, seat, prompt):
            private[seat.player_id]["prompt"] = tournament_play.required(prompt)
    return private

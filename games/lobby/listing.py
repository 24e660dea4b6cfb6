"""The lobby as one player sees it. A page takes four queries, however many tables there are."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import Any

import orjson
from django.db.models import Count, F, OuterRef, Q, Subquery, Sum

from ..models import Round, Seat, Table, Wager
from ..rules.engine.game import stake
from ..rules.registry import GAMES, stored_game
from ..tables.engine import admission, view, waiting
from ..wording import for_the_reader

PAGE = 24
# The average pot is that of the rounds dealt from this many of a table's latest decks.
LATEST_ROUNDS = 20


@for_the_reader
def seen_by(user_id: int, page: int = 1, **filters: Any) -> dict[str, Any]:
    """Return one page. `yours` has the viewer's private tables and waiting lists, unfiltered."""
    seated = Seat.objects.filter(table=OuterRef("pk"), left_at=None).values("table")
    running = admission.open_to(user_id).filter(status__in=Table.RUNNING, simulated_until=None)
    rows = running.annotate(taken=Subquery(seated.annotate(count=Count("*")).values("count")))
    columns = "id", "game", "terms", "capacity", "waiting", "host_id", "taken"
    order = {key: place for place, key in enumerate(GAMES)}
    yours, found = [], []
    for row in sorted(rows.values_list(*columns, named=True), key=lambda row: row.id):
        if row.host_id or any(place["player"] == user_id for place in row.waiting or ()):
            yours.append(row.id)
        if not row.host_id and row.game in order and _matches(row, **filters):
            found.append(row)
    found.sort(key=lambda row: order[row.game])
    pages = max(ceil(len(found) / PAGE), 1)
    page = min(page, pages)
    listed = [row.id for row in found[(page - 1) * PAGE : page * PAGE]]
    cards = _cards([*yours, *listed], user_id)
    return {
        "yours": [cards[pk] for pk in yours],
        "tables": [cards[pk] for pk in listed],
        "count": len(found),
        "page": page,
        "pages": pages,
    }


def _matches(
    row: Any, game: str = "", min_stake: int = 0, max_stake: int = 0, free: bool = False
) -> bool:
    amount = _stake(row.game, orjson.dumps(row.terms))
    is_full = (row.taken or 0) + len(row.waiting or ()) >= row.capacity
    in_range = min_stake <= amount <= (max_stake or amount)
    return game in ("", row.game) and in_range and not (free and is_full)


@lru_cache(maxsize=1024)
def _stake(game: str, terms: bytes) -> int:
    return stake(stored_game(game, orjson.loads(terms)))


def _cards(table_ids: list[int], user_id: int) -> dict[int, dict[str, Any]]:
    tables = list(Table.objects.filter(pk__in=table_ids).select_related("dealer", "host"))
    players = defaultdict(list)
    seats = Seat.objects.filter(table__in=table_ids, left_at=None).order_by("number")
    for table_id, *facts in seats.values_list(
        "table", "number", "player__username", "player__is_practice"
    ):
        players[table_id].append(dict(zip(("seat", "name", "practice"), facts, strict=True)))
    pots, cards = _average_pots(tables), {}
    for table in tables:
        rules, line = table.rules, table.waiting or []
        place = waiting.place_of(table, user_id)
        cards[table.pk] = view.summary(table, rules) | {
            "stake": stake(rules),
            "host": table.host and table.host.username,
            "players": players[table.pk],
            "free_seats": waiting.free_seats(table, len(players[table.pk])),
            "average_pot": pots.get(table.pk) if rules.is_poker else None,
            "in_line": len(line),
            "your_place": line.index(place) + 1 if place else None,
            "held_until": place and place["until"],
        }
    return cards


def _average_pots(tables: Sequence[Table]) -> dict[int, int]:
    latest = Q(pk=None)
    for table in tables:
        latest |= Q(table=table, game=table.game, number__gte=table.deck_number - LATEST_ROUNDS)
    rounds = Round.objects.filter(latest, status=Round.Status.FINISHED)
    totals = (
        Wager.objects.filter(round__in=rounds)
        .values_list("round__table")
        .annotate(Count("round", distinct=True), pots=Sum(F("ante") + F("bets") - F("returned")))
    )
    return {table_id: int(pots) // count for table_id, count, pots in totals}

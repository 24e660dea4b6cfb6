"""Whole rounds through the real table and ledger code, with no waiting on clocks."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import cycle, islice
from random import Random
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from ledger.models import User
from ledger.refusals import Refusal

from ..cards import decks
from ..floor.staff import orders, setup
from ..floor.table.state import TableState
from ..models import Round, Table
from ..rules.registry import GAMES
from . import practice
from .house import require_demo

PLAYERS = 4
# A simulation that has not been heard from for this long was killed.
LEASE = timedelta(minutes=1)


def simulate(count: int, seed: int, games: Sequence[str]) -> Generator[Round, None, None]:
    """Yields each round as it ends. The tables are its own, and close when it stops."""
    require_demo()
    luck = Random(seed)
    usual = decks.source.set(luck)
    order = _order()
    tables: list[Table] = []
    try:
        for key in games:
            for name, terms in GAMES[key].demo_tables.items():
                tables.append(_create_table(order, key, name, terms))
                _renew_lease(tables)
                orders.act(tables[-1].pk, "open", order)
        for table in islice(cycle(tables), count):
            _renew_lease(tables)
            yield _play_round(table, order, luck)
    finally:
        _close(Table.objects.filter(pk__in=[table.pk for table in tables]))
        decks.source.reset(usual)


def close_abandoned(now: datetime) -> None:
    _close(Table.objects.filter(simulated_until__lt=now))


def _order() -> orders.Order:
    return orders.Order(User.objects.get(username="dealer"), "Simulation")


def _create_table(order: orders.Order, key: str, name: str, terms: dict[str, Any]) -> Table:
    """With no seat to spare for a person, and no clock that a busy machine would run out."""
    settings = {
        "name": f"Simulated {name}",
        "terms": terms,
        "pace": Table.Pace.DEALER,
        "capacity": min(PLAYERS, setup.read_terms(key, terms).max_players),
        "bet_seconds": 600,
        "decide_seconds": 600,
    }
    return setup.create_table(order.actor, key, settings, order.reason)


def _renew_lease(tables: list[Table]) -> None:
    leased = Table.objects.filter(pk__in=[table.pk for table in tables])
    leased.update(simulated_until=timezone.now() + LEASE)


def _close(tables: QuerySet[Table]) -> None:
    """Without its lease, a table's unfinished round is played out like any other."""
    for table_id in list(tables.values_list("pk", flat=True)):
        with suppress(Refusal):  # It never opened, or staff have closed it.
            orders.act(table_id, "close", _order())
        Table.objects.filter(pk=table_id).update(simulated_until=None)


def _play_round(table: Table, order: orders.Order, luck: Random) -> Round:
    _fill(table)
    views, rules = orders.act(table.pk, "deal", order), table.rules
    while views.public["round"]["status"] == Round.Status.LIVE:
        asked = next(player for player, own in views.private.items() if own["prompt"])
        views = practice.take_turn(views, rules, asked, luck) or views
    return Round.objects.get(pk=views.public["round"]["id"])


def _fill(table: Table, tries: int = 5) -> None:
    """A demo that runs beside this may take an idle practice player, or their money, first."""
    for _ in range(tries - 1):
        with suppress(Refusal):
            return practice.keep_company(TableState(table.pk), table.capacity)
    return practice.keep_company(TableState(table.pk), table.capacity)

"""Whole rounds through the real table and ledger code, with no waiting on clocks."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from random import Random

from ledger.models import User

from ..cards import decks
from ..floor.staff import orders, setup
from ..floor.table.state import TableState
from ..models import Round, Table
from ..rules.registry import GAMES
from . import practice
from .house import require_demo

PLAYERS = 4


def simulate(count: int, seed: int, games: Sequence[str]) -> Iterator[Round]:
    """Yields each round as it ends. The tables are its own, and close when it stops."""
    require_demo()
    luck = Random(seed)
    usual = decks.source.set(luck)
    order = orders.Order(User.objects.get(username="dealer"), "Simulation")
    tables: list[Table] = []
    try:
        for key in games:
            for name, terms in GAMES[key].demo_tables.items():
                settings = {"name": f"Simulated {name}", "terms": terms, "pace": Table.Pace.DEALER}
                tables.append(setup.create_table(order.actor, key, settings, order.reason))
                orders.act(tables[-1].pk, "open", order)
        for table in islice(cycle(tables), count):
            yield _play_round(table, order, luck)
    finally:
        for table in tables:
            orders.act(table.pk, "close", order)
        decks.source.reset(usual)


def _play_round(table: Table, order: orders.Order, luck: Random) -> Round:
    practice.keep_company(TableState(table.pk), PLAYERS)
    views, rules = orders.act(table.pk, "deal", order), table.rules
    while views.public["round"]["status"] == Round.Status.LIVE:
        asked = next(player for player, own in views.private.items() if own["prompt"])
        views = practice.take_turn(views, rules, asked, luck) or views
    return Round.objects.get(pk=views.public["round"]["id"])

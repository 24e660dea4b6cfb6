"""Plays whole rounds through the real table and ledger code, without waiting for clocks."""

import logging
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import cycle, islice
from random import Random
from secrets import randbits
from typing import Any

from django.db import OperationalError, connection
from django.utils.text import slugify

from ledger.core import clock
from ledger.core.refusals import Refusal

from ..cards import decks
from ..models import Round, Table
from ..rules.registry import GAMES
from ..tables.engine import loading, rounds
from ..tables.players import moves
from ..tables.staff import dealer_actions, setup
from ..tables.staff.dealer_actions import ActionRequest
from . import practice
from .cheats import Cast, Plot, records
from .house import as_dealer, require_demo

logger = logging.getLogger(__name__)

# The names of the cheats at each table.
Planted = dict[str, list[str]]

PLAYERS, PLAYERS_WITH_CHEATS = 4, 6
# A simulation that has not been heard from for this long was killed.
LEASE = timedelta(minutes=1)

WARM_UP_ROUNDS = 300
# This lets the server start first.
WARM_UP_DELAY_SECONDS = 3


def simulate(
    count: int,
    seed: int,
    games: Sequence[str],
    plot: Plot | None = None,
    planted: Planted | None = None,
) -> Generator[Round, None, None]:
    """Yield each round as it ends. The tables are made for this, and close when it stops.

    With a `plot`, each table has cheats, whose names are added to `planted`.
    """
    require_demo()
    luck, dealer = Random(seed), as_dealer("Simulation")
    players = PLAYERS_WITH_CHEATS if plot else PLAYERS
    with ExitStack() as stack:
        stack.callback(decks.source.reset, decks.source.set(luck))
        tables = [
            stack.enter_context(leased_table(dealer, key, _settings(key, name, terms, players)))
            for key in games
            for name, terms in GAMES[key].demo_tables.items()
        ]
        casts = {table: Cast(range(1, table.capacity + 1), plot, luck) for table in tables if plot}
        for table in islice(cycle(tables), count):
            _renew_lease(tables)
            ended = _play_round(table, dealer, luck, casts.get(table))
            if table in casts and planted is not None:
                names = {seat["seat"]: seat["name"] for seat in ended.seats}
                planted[table.name] = [names[n] for n in casts[table].team if n in names]
            yield ended


def simulate_records(
    count: int, seed: int, games: Sequence[str], plot: Plot, planted: Planted
) -> Iterator[dict[str, Any]]:
    """Like `simulate`, but yield round records and use no database, which is far faster."""
    luck, tables = Random(seed), []
    for key in games:
        for name, terms in GAMES[key].demo_tables.items():
            game, player = GAMES[key].under(terms), f"{slugify(name)}-{{}}"
            cast = Cast(range(1, min(PLAYERS_WITH_CHEATS, game.max_players) + 1), plot, luck)
            planted[name] = [player.format(seat) for seat in cast.team]
            tables.append(records(game, cast, luck, player))
    for number, table in enumerate(islice(cycle(tables), count), 1):
        yield next(table) | {"id": number}


@contextmanager
def leased_table(dealer: ActionRequest, key: str, settings: dict[str, Any]) -> Iterator[Table]:
    """Open a table that deals only when asked, and close it afterwards.

    Its lease keeps it out of the lobby, and lets `close_abandoned` close it if this process dies.
    """
    settings = settings | {"pace": Table.Pace.DEALER}
    table = setup.create_table(dealer.actor, key, settings, dealer.reason)
    try:
        _renew_lease([table])
        dealer_actions.act(table.pk, "open", dealer)
        yield table
    finally:
        _close(table.pk, dealer)


def close_abandoned(now: datetime) -> None:
    for table_id in Table.objects.filter(simulated_until__lt=now).values_list("pk", flat=True):
        _close(table_id, as_dealer("Simulation"))


def _settings(key: str, name: str, terms: dict[str, Any], players: int) -> dict[str, Any]:
    """Describe a table with no spare seat, and clocks too long to run out on a busy machine."""
    return {
        "name": f"Simulated {name}",
        "terms": terms,
        "capacity": min(players, setup.read_terms(key, terms).max_players),
        "bet_seconds": 600,
        "decide_seconds": 600,
    }


def _renew_lease(tables: list[Table]) -> None:
    leased = Table.objects.filter(pk__in=[table.pk for table in tables])
    leased.update(simulated_until=clock.now() + LEASE)


def _close(table_id: int, dealer: ActionRequest) -> None:
    """Close a table and end its lease, so that any unfinished round plays out as usual."""
    with suppress(Refusal):  # It never opened, or staff have closed it.
        dealer_actions.act(table_id, "close", dealer)
    Table.objects.filter(pk=table_id).update(simulated_until=None)


def _play_round(table: Table, dealer: ActionRequest, luck: Random, cast: Cast | None) -> Round:
    _fill(table)
    views, rules = dealer_actions.act(table.pk, "deal", dealer), table.rules
    if cast:
        return _play_as_cast(Round.objects.get(pk=views.public["round"]["id"]), cast)
    while views.public["round"]["status"] == Round.Status.LIVE:
        asked = next(player for player, own in views.private.items() if own["prompt"])
        views = practice.take_turn(views, rules, asked, luck) or views
    return Round.objects.get(pk=views.public["round"]["id"])


def _play_as_cast(dealt: Round, cast: Cast) -> Round:
    """Cheats must see cards that no view shows, so the round is also played here, from its deck."""
    play = rounds.resume(loading.load(dealt.table_id), dealt)
    cast.start_round(dealt.rules)
    while not play.finished:
        move = cast.move(play.felt)
        asked = {"round": dealt.pk, "prompt": play.felt.prompts[move["seat"]]["id"]}
        moves.make_move(dealt.table_id, dealt.players[move["seat"]], move | asked)
        play.move(move)
    return Round.objects.get(pk=dealt.pk)


def _fill(table: Table, tries: int = 5) -> None:
    """Seat the players, retrying because a running demo may take one, or their money, first."""
    for _ in range(tries - 1):
        with suppress(Refusal):
            return practice.adjust_players(loading.load(table.pk), table.capacity)
    return practice.adjust_players(loading.load(table.pk), table.capacity)


class WarmUp(threading.Thread):
    """Plays `WARM_UP_ROUNDS` rounds in a new demo, so that its reports have something to show.

    If it is stopped, the next start carries on.
    """

    def __init__(self) -> None:
        super().__init__(name="warm-up", daemon=True)
        self._stopping = threading.Event()

    def run(self) -> None:
        try:
            if not self._stopping.wait(WARM_UP_DELAY_SECONDS):
                self._play()
        except (Refusal, OperationalError) as error:
            logger.warning("The practice rounds have stopped until the next start: %s", error)
        finally:
            connection.close()

    def stop(self) -> None:
        self._stopping.set()
        if self.is_alive():
            self.join()

    def _play(self) -> None:
        wanted = WARM_UP_ROUNDS - Round.objects.filter(status=Round.Status.FINISHED).count()
        if wanted <= 0:
            return
        with closing(simulate(wanted, randbits(128), list(GAMES))) as rounds:
            began = time.monotonic()
            for _ in rounds:
                # Rest as long as the round took, to leave people the processor and SQLite's lock.
                if self._stopping.wait(min(time.monotonic() - began, 1)):
                    return
                began = time.monotonic()

"""The actual return to player (RTP) beside the exact one, for each house game and set of terms."""

import json
from collections import Counter, defaultdict
from datetime import date
from math import sqrt
from typing import Any

from ledger.controls import oversight
from ledger.core.days import Period
from ledger.core.db.commits import snapshot
from ledger.core.money import format_money

from ...rules.engine.game import Game
from ...rules.engine.wagers import HouseEdge
from ...rules.unloadable import stored_game
from ..pack.format import sha256
from ..totals import store

WATCHED_DAYS = 90
# The band's half-width in standard deviations. It is wide because it is tested every day.
BAND = 4
# With fewer wagers than this, results are too far from a normal distribution to judge.
ENOUGH_WAGERS = 100


def returns(period: Period) -> list[dict[str, Any]]:
    """For each set of terms, the running figures at the end of each day that it was played."""
    played: dict[tuple[str, str], dict[date, Counter[str]]] = defaultdict(dict)
    with snapshot():
        for day, rows in store.by_day("returns", period).items():
            for row in rows:
                played[row.pop("game"), row.pop("terms")][day] = Counter(row)
    found = []
    for key in sorted(played):
        game = stored_game(key[0], json.loads(key[1]))
        odds = game.house_edge()
        if odds and "standard_deviation" in odds.spread:
            found.append({"id": sha256(key[1])[:12]} | _series(game, odds, played[key]))
    return found


def _series(game: Game, odds: HouseEdge, days: dict[date, Counter[str]]) -> dict[str, Any]:
    edges = {edge.key: edge.percent for edge in odds.edges}
    shared_variance = odds.spread.get("shared_variance", 0)
    own_variance = odds.spread["standard_deviation"] ** 2 - shared_variance
    total: Counter[str] = Counter()
    points = []
    for day in sorted(days):
        total.update(days[day])
        # Players in one round face the same house hand, so their results are correlated.
        spread = sqrt(own_variance * total["squares"] + shared_variance * total["table_squares"])
        expected = -edges["edge_best_play"] / 100 * total["antes"]
        points.append(
            {
                "day": day,
                "wagers": total["wagers"],
                "antes": total["antes"],
                "actual": total["result"] - total["bonus_result"],
                "expected": round(expected),
                "low": round(expected - BAND * spread),
                # Rounding the commission down can give players up to a unit on each win.
                "high": round(expected + BAND * spread) + total["wins"],
            }
        )
    last: dict[str, Any] = points[-1]
    return {
        "game": game.key,
        "title": game.title,
        "terms": game.terms,
        "limits": game.limits(format_money),
        "exact_return": 100 - edges["edge_best_play"],
        "actual_return": 100 + 100 * last["actual"] / last["antes"],
        "players_ahead": last["wagers"] >= ENOUGH_WAGERS and last["actual"] > last["high"],
        "days": points,
        "bonus": {
            "bets": total["bonus_bets"],
            "actual": total["bonus_result"],
            "expected": round(-edges.get("bonus_edge", 0) / 100 * total["bonus_bets"]),
        },
    }


def raise_alerts(period: Period) -> None:
    """Poor play can only lower the return, so only a result above the band is suspect."""
    for series in returns(period):
        if series["players_ahead"]:
            last = series["days"][-1]
            message = (
                f"Players are ahead of the band at {series['title']} ({series['limits']}):"
                f" {format_money(last['actual'])} over {last['wagers']} wagers,"
                f" where the band ends at {format_money(last['high'])}."
            )
            oversight.alert("return", f"terms:{series['id']}", message)

"""The actual return of Asian Stud beside the exact one, for each set of terms."""

from collections import Counter, defaultdict
from datetime import date
from math import sqrt
from typing import Any

from django.db.models import Count, F, FloatField, Q, Sum
from django.db.models.functions import Cast

from ledger import oversight
from ledger.days import Period, calendar
from ledger.money import format_money

from ...models import Round, Wager
from ...rules.asian_stud import AsianStud
from ...rules.fairness.odds import exact_odds
from ...rules.unloadable import stored_game
from ..pack.format import canonical, sha256

WATCHED_DAYS = 90
# Standard deviations. Wide, because the band is looked at afresh every day.
BAND = 4
# Fewer wagers than this are too far from a bell curve to judge.
ENOUGH_WAGERS = 100


def returns(period: Period) -> list[dict[str, Any]]:
    """For each set of terms, the running figures at the end of each day that it was played."""
    played: dict[str, dict[date, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    terms_of = {}
    wagers = Wager.objects.filter(
        round__game=AsianStud.key, round__status=Round.Status.FINISHED, **period.on("ended_at")
    )
    rounds: Any = wagers.values("round", "round__terms", "ended_at").annotate(
        wagers=Count("*"),
        wins=Count("pk", filter=Q(gross_win__gt=F("bonus_win"))),
        antes=Sum("ante"),
        squares=Sum(Cast("ante", FloatField()) * F("ante")),
        result=Sum("net"),
        bonus_bets=Sum("bonus"),
        bonus_result=Sum("bonus_win") - Sum("bonus", filter=Q(bonus_win=0), default=0),
    )
    for row in rounds.order_by().iterator():
        terms = row.pop("round__terms")
        terms_of[key := canonical(terms)] = terms
        day = played[key][calendar().day_of(row.pop("ended_at"))]
        day.update({name: int(value) for name, value in row.items() if name != "round"})
        day["table_squares"] += int(row["antes"]) ** 2
    games = {key: stored_game(AsianStud.key, terms_of[key]) for key in sorted(played)}
    return [_series(key, g, played[key]) for key, g in games.items() if isinstance(g, AsianStud)]


def _series(key: str, game: AsianStud, days: dict[date, Counter[str]]) -> dict[str, Any]:
    odds = exact_odds(game)
    own_variance = odds.standard_deviation**2 - odds.shared_variance
    total: Counter[str] = Counter()
    points = []
    for day in sorted(days):
        total.update(days[day])
        # Players in one round face one house hand, so part of their luck adds up undiluted.
        spread = sqrt(
            own_variance * total["squares"] + odds.shared_variance * total["table_squares"]
        )
        expected = -odds.edge_best_play / 100 * total["antes"]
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
        "id": sha256(key)[:12],
        "terms": game.terms,
        "limits": game.limits(format_money),
        "exact_return": 100 - odds.edge_best_play,
        "actual_return": 100 + 100 * last["actual"] / last["antes"],
        "players_ahead": last["wagers"] >= ENOUGH_WAGERS and last["actual"] > last["high"],
        "days": points,
        "bonus": {
            "bets": total["bonus_bets"],
            "actual": total["bonus_result"],
            "expected": round(-odds.bonus_edge / 100 * total["bonus_bets"]),
        },
    }


def raise_alerts(period: Period) -> None:
    """Poor play can only lower the return, so only a result above the band is suspect."""
    for series in returns(period):
        if series["players_ahead"]:
            last = series["days"][-1]
            message = (
                f"Players are ahead of the band at Asian Stud ({series['limits']}):"
                f" {format_money(last['actual'])} over {last['wagers']} wagers,"
                f" where the band ends at {format_money(last['high'])}."
            )
            oversight.alert("return", f"terms:{series['id']}", message)

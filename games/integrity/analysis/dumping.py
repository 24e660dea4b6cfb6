"""Weighs dumping. Its signs come in sets, one for each way to pass a pot, on both players' sides.

The factors were fitted to simulated tables and rounded. See docs/collusion.md.
"""

from math import log
from typing import NamedTuple

from . import odds
from .keys import Json


class Way(NamedTuple):
    # What each sign counts for, in the loser's play and in the winner's.
    loser: dict[str, float]
    winner: dict[str, float]
    # What it must make up before it counts at all.
    doubt: float


WAYS = (
    # Building a pot, and folding it to a raise.
    Way(
        {"gift": 1.5, "surrender": 0.8, "strong_fold": 0.6, "backs_down": 2.2, "steps_aside": 2},
        {"reraise": 1.6},
        doubt=4,
    ),
    # Folding when ahead, and calling when behind.
    Way(
        {"strong_fold": 0.6, "knowing_fold": 1.9, "steps_aside": 1.2, "pay_off": 1.1, "feed": 1.2},
        {},
        doubt=2.8,
    ),
    # Raising into the better hand. Squeezers do too, but there the other pays as well.
    Way(
        {"pay_off": 0.7, "feed": 1.3, "builds": 1, "raises_into": 1.6, "reraise": 0.7},
        {"reraise": 1.1, "pay_off": -0.6},
        doubt=2.6,
    ),
)
# Whoever has read an opponent as loose makes these moves fairly, so they count only this much.
_MOST = {"pay_off": 6.0, "reraise": 6.0}
# Few rounds give honest players few chances of a bad stretch, so the doubt grows between these.
_SHORT, _LONG = 30, 300


def weight(pair: Json, loser: str, winner: str) -> float:
    ours, theirs = pair["sides"][loser]["runs"], pair["sides"][winner]["runs"]
    best = max(_sum(way.loser, ours) + _sum(way.winner, theirs) - way.doubt for way in WAYS)
    return best - 1.5 * log(min(max(pair["rounds"], _SHORT), _LONG) / _SHORT)


def bears(sign: str, *, on_loser: bool) -> bool:
    return any((way.loser if on_loser else way.winner).get(sign, 0) > 0 for way in WAYS)


def _sum(factors: dict[str, float], runs: Json) -> float:
    shown = {sign: odds.together([runs[sign]["weight"]]) for sign in factors if sign in runs}
    return sum(factors[sign] * min(each, _MOST.get(sign, each)) for sign, each in shown.items())

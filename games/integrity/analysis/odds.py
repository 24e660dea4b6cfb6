"""Weighs counts: how much likelier they are from a cheat than from an honest player.

The likelihood is conditional on each situation's totals, as in Fisher's exact test, so it needs
no model of how often this player makes the move. Weights are natural logarithms.
"""

from collections.abc import Iterable
from functools import lru_cache
from math import exp, log

from .spots import FIRST, LOOSE, SECOND

# Honest odds of a move may be this many times higher in the suspect spots than in the others,
# since no two situations are quite alike. So a small bias never adds up, however long the play.
_HONEST, _HONEST_IF_LOOSE = 1.2, 1.6
# A cheat's are higher again by one of these.
_CHEATS = (4.0, 16.0, 150.0)
# The chance, beforehand, that a cheat shows any one sign of their kind.
_SHOWS = 0.3

# Spots and hits among the suspect spots, and then among those that they are compared with.
Table = tuple[int, int, int, int]


def weight(tables: Iterable[tuple[str, Table]]) -> float:
    """Of one sign. It may be shown throughout, or only in one part."""
    by_part: dict[str, list[tuple[float, ...]]] = {FIRST: [], SECOND: []}
    for situation, table in tables:
        if table[0] and table[2]:
            honest = _HONEST_IF_LOOSE if situation[1] == LOOSE else _HONEST
            by_part[situation[0]].append(_ratios(*table, honest))
    parts = [_added(ratios) for ratios in by_part.values() if ratios]
    if len(parts) == 2:
        parts += [_added(parts)] * 3
    ratios = [ratio for part in parts for ratio in part]
    return _log_sum(ratios) - log(len(ratios)) if ratios else 0


def together(weights: Iterable[float]) -> float:
    """Of several signs, of which a cheat may show any."""
    return sum(_log_sum([log(1 - _SHOWS), log(_SHOWS) + each]) for each in weights)


@lru_cache(maxsize=50_000)
def _ratios(
    spots: int, hits: int, other_spots: int, other_hits: int, honest: float
) -> tuple[float, ...]:
    total = hits + other_hits
    least, most = max(0, total - other_spots), min(spots, total)
    # For each way to share the hits, the logarithm of the number of such ways, less a constant.
    ways = [0.0]
    for count in range(least, most):
        more = (spots - count) * (total - count) / (count + 1) / (other_spots - total + count + 1)
        ways.append(ways[-1] + log(more))

    def likelihood(odds: float) -> float:
        step = log(odds)
        return -_log_sum([way + step * extra for extra, way in enumerate(ways, least - hits)])

    null = likelihood(honest)
    return tuple(likelihood(honest * cheat) - null for cheat in _CHEATS)


def _added(rows: Iterable[Iterable[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]


def _log_sum(logs: list[float]) -> float:
    most = max(logs)
    return most + log(sum([exp(each - most) for each in logs]))

"""Asian Stud's exact odds, counted over every deal to one player and the house."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement
from math import comb, prod, sqrt
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from .hands import POINTS, hand_kinds, hand_value

if TYPE_CHECKING:
    from .game import AsianStud

HANDS = comb(53, 5)
HOUSE_HANDS = comb(48, 5)
DEALS = HANDS * HOUSE_HANDS
VALUES = range(11)
_BPS = 10_000
_IN_DECK = Counter(POINTS.values())
_A_CARD = {points: card for card, points in POINTS.items()}


class Holding(NamedTuple):
    """All the hands whose cards count the same points."""

    hands: int
    value: int
    # How many of the house's possible hands have each value, given one such hand.
    house: tuple[int, ...]


@dataclass(frozen=True)
class Odds:
    """Edges are in percent of the ante or the bonus bet, before commission is rounded."""

    edge_best_play: float
    edge_always_raise: float
    bonus_edge: float
    # Of one round's result under best play, in antes; and of the bonus bet's, in bets.
    standard_deviation: float
    bonus_standard_deviation: float
    # The variance that players at one table share, because they face the same house value.
    shared_variance: float


def _ways(points: Sequence[int]) -> int:
    return prod(comb(_IN_DECK[point], count) for point, count in Counter(points).items())


def _subsets(points: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for size in range(6):
        yield from combinations(points, size)


@cache
def holdings() -> list[Holding]:
    """Count the house hands that each player's hand can face, by value.

    The house hand cannot contain the player's cards. Inclusion-exclusion over those five cards
    counts its hands in 32 steps, where trying them all would take 2,002.
    """
    kinds = [kind for kind in combinations_with_replacement(range(1, 11), 5) if _ways(kind)]
    values = {kind: hand_value([_A_CARD[point] for point in kind]) for kind in kinds}
    totals: dict[tuple[int, ...], list[int]] = defaultdict(lambda: [0] * len(VALUES))
    for kind in kinds:
        ways = _ways(kind)
        for subset in _subsets(kind):
            totals[subset][values[kind]] += ways
    # The hands of each value that hold certain cards, signed by how many cards those are.
    holding = {
        subset: [(-1) ** len(subset) * (count // _ways(subset)) for count in counts]
        for subset, counts in totals.items()
    }
    found = []
    for kind in kinds:
        columns = zip(*(holding[subset] for subset in _subsets(kind)), strict=True)
        found.append(Holding(_ways(kind), values[kind], tuple(map(sum, columns))))
    return found


def _raise_results(game: AsianStud, ante: int) -> list[list[int]]:
    """What raising brings, by the player's value and then the house's, with real rounding."""

    def result(value: int, house: int) -> int:
        won = ante * sum(game.odds_against(value, house))
        return won - max(won, 0) * game.commission_bps // _BPS

    return [[result(value, house) for house in VALUES] for value in VALUES]


def _total(results: Sequence[int], counts: Sequence[int]) -> int:
    return sum(map(mul, results, counts))


def exact_odds(game: AsianStud) -> Odds:
    # At an ante of 10,000, a commission in basis points needs no rounding.
    raising, folding = _raise_results(game, _BPS), [-_BPS] * len(VALUES)
    always = squares = 0
    best, deals = [0] * len(VALUES), [0] * len(VALUES)
    for hands, value, house in holdings():
        total = _total(raising[value], house)
        always += hands * total
        results = raising[value] if total >= -_BPS * HOUSE_HANDS else folding
        for house_value, result in enumerate(results):
            count = hands * house[house_value]
            deals[house_value] += count
            best[house_value] += count * result
            squares += count * result**2
    mean = sum(best) / DEALS / _BPS
    between = sum(total**2 / count for total, count in zip(best, deals, strict=True))
    pays = [(count, game.bonus_pays.get(hand, -1)) for count, hand, _ in hand_kinds()]
    bonus_mean = sum(count * odds for count, odds in pays) / HANDS
    bonus_square = sum(count * odds**2 for count, odds in pays) / HANDS
    return Odds(
        edge_best_play=-100 * mean,
        edge_always_raise=-100 * always / DEALS / _BPS,
        bonus_edge=-100 * bonus_mean,
        standard_deviation=sqrt(squares / DEALS / _BPS**2 - mean**2),
        bonus_standard_deviation=sqrt(max(bonus_square - bonus_mean**2, 0)),
        shared_variance=between / DEALS / _BPS**2 - mean**2,
    )


def losing_ante(game: AsianStud, edge_percent: float) -> int | None:
    """The smallest allowed ante at which rounding the commission down gives players the advantage.

    Rounding gives back less than one unit a round, so it cannot undo the edge on a large ante;
    and it repeats every 10,000 units, on an ever larger stake.
    """
    last = min(game.max_ante, game.min_ante + _BPS - 1, int(100 / max(edge_percent, 1e-9)))
    # Hands that are worth raising without any rounding are so at every ante, and add up once.
    exact = _raise_results(game, _BPS)
    sure = [[0] * len(VALUES) for _ in VALUES]
    doubtful, folded = [], 0
    for holding in holdings():
        hands, value, house = holding
        gain = _total(exact[value], house) / HOUSE_HANDS / _BPS + 1
        if gain >= 0:
            sure[value] = [
                had + hands * count for had, count in zip(sure[value], house, strict=True)
            ]
        elif gain > -1 / game.min_ante:
            doubtful.append(holding)
        else:
            folded += hands
    for ante in range(game.min_ante, last + 1):
        results, fold = _raise_results(game, ante), -ante * HOUSE_HANDS
        total = folded * fold + sum(map(_total, results, sure))
        total += sum(hands * max(fold, _total(results[v], house)) for hands, v, house in doubtful)
        if total > 0:
            return ante
    return None


def advantages(game: AsianStud, odds: Odds) -> list[str]:
    """Each way in which these terms favour the player."""
    found = []
    if odds.edge_best_play < 0:
        found.append(f"best play wins {-odds.edge_best_play:.4f}% of each ante")
    elif ante := losing_ante(game, odds.edge_best_play):
        found.append(f"rounding the commission down favours an ante of {ante} minor units")
    if game.max_bonus and odds.bonus_edge < 0:
        found.append(f"the bonus bet wins {-odds.bonus_edge:.4f}% of each bet")
    return found

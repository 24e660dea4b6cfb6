"""Who can win which chips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..engine.phrases import Fact, Phrase

_ONLY = Phrase("pot.only", "the pot")
_MAIN = Phrase("pot.main", "the main pot")
_SIDE = Phrase("pot.side", "the side pot")
_NUMBERED = Phrase("pot.numbered", "side pot {number}")


@dataclass
class Pot:
    amount: int
    # Who can win it, clockwise from the button's left.
    seats: tuple[int, ...]


def make_pots(stakes: dict[int, int], extras: Iterable[Pot], live: Sequence[int]) -> list[Pot]:
    """The main pot, then the side pots. `extras` are payments that are part of nobody's stake."""
    amounts: dict[tuple[int, ...], int] = defaultdict(int)
    for floor, level in pairwise(sorted({0, *stakes.values()})):
        reached = [seat for seat in stakes if stakes[seat] >= level]
        amounts[tuple(seat for seat in live if seat in reached)] += (level - floor) * len(reached)
    for extra in extras:
        amounts[tuple(seat for seat in live if seat in extra.seats)] += extra.amount
    return [Pot(amounts[seats], seats) for seats in sorted(amounts, key=len, reverse=True)]


def share(amount: int, ways: int) -> list[int]:
    """Equal shares, with the odd units going one each to the first."""
    each, odd = divmod(amount, ways)
    return [each + (place < odd) for place in range(ways)]


def which_pot(index: int, count: int) -> Fact:
    if index:
        return _NUMBERED(number=index) if count > 2 else _SIDE()
    return _MAIN() if count > 1 else _ONLY()

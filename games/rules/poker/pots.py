"""Who can win which chips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Pot:
    amount: int
    # Who can win it, clockwise from the button's left.
    seats: tuple[int, ...]


def make_pots(stakes: dict[int, int], extras: Iterable[Pot], live: Sequence[int]) -> list[Pot]:
    """The main pot, then the side pots. `extras` are payments that are part of nobody's stake."""
    amounts: dict[tuple[int, ...], int] = {}
    floor, reaching = 0, len(stakes)
    for level in sorted(stakes.values()):
        if level > floor:
            seats = tuple([seat for seat in live if stakes[seat] >= level])
            amounts[seats] = amounts.get(seats, 0) + (level - floor) * reaching
            floor = level
        reaching -= 1
    for extra in extras:
        seats = tuple([seat for seat in live if seat in extra.seats])
        amounts[seats] = amounts.get(seats, 0) + extra.amount
    return [Pot(amounts[seats], seats) for seats in sorted(amounts, key=len, reverse=True)]


def share(amount: int, ways: int) -> list[int]:
    """Equal shares, with the odd units going one each to the first."""
    each, odd = divmod(amount, ways)
    return [each + (place < odd) for place in range(ways)]


def pot_name(index: int, count: int) -> str:
    if index:
        return f"side pot {index}" if count > 2 else "the side pot"
    return "the main pot" if count > 1 else "the pot"

"""How much may be bet: the betting structures."""

from ..engine.language import say, say_count
from ..engine.phrases import phrases

SPREAD_LIMIT, FIXED_LIMIT = "spread-limit", "fixed-limit"
POT_LIMIT, NO_LIMIT = "pot-limit", "no-limit"
phrases("choice", {name: name for name in (SPREAD_LIMIT, FIXED_LIMIT, POT_LIMIT, NO_LIMIT)})


def full_raise(structure: str, min_bet: int, largest: int) -> int:
    """The minimum bet or raise, after the `largest` so far in this betting round."""
    return min_bet if structure == SPREAD_LIMIT else max(min_bet, largest)


def maximum_raise(structure: str, full: int, max_bet: int, pot: int, chips: int) -> int:
    """`pot` and the player's `chips` are as they would be after calling."""
    limit = {NO_LIMIT: chips, POT_LIMIT: max(pot, full)}.get(structure, max_bet)
    return min(limit, chips)


def is_capped(structure: str, max_raises: int | None, sizes: list[int], min_bet: int) -> bool:
    """Whether bets and raises of these sizes leave room for no more."""
    if max_raises is None or len(sizes) <= max_raises or structure in (POT_LIMIT, NO_LIMIT):
        return False
    return sum(structure == FIXED_LIMIT or size >= min_bet for size in sizes) > max_raises


def cap_in_words(max_raises: int | None) -> str:
    if max_raises is None:
        return say("A betting round has one bet and any number of raises.")
    return say_count(
        "A betting round has one bet and up to {count} raise.",
        "A betting round has one bet and up to {count} raises.",
        max_raises,
    )


def big_bets_in_words(structure: str, min_bet: str) -> str:
    minimum = say(
        "The minimum bet is {min}, and the minimum raise is the last full bet or raise.",
        min=min_bet,
    )
    if structure == NO_LIMIT:
        return " ".join([minimum, say("You may bet all your chips.")])
    return " ".join([minimum, say("You may raise by as much as the pot holds after your call.")])


def reopening_in_words() -> str:
    return say(
        "Once you have acted, short all-ins let you raise again only if together they make a"
        " full raise. Nor may you raise when no opponent could put in more."
    )

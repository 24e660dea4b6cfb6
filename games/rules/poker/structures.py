"""The betting structures, and how a rule sheet describes each. `betting.py` applies them."""

from ..engine.language import say, say_count
from ..engine.phrases import phrases

SPREAD_LIMIT, FIXED_LIMIT = "spread-limit", "fixed-limit"
POT_LIMIT, NO_LIMIT = "pot-limit", "no-limit"
phrases("choice", {name: name for name in (SPREAD_LIMIT, FIXED_LIMIT, POT_LIMIT, NO_LIMIT)})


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


def half_bets_in_words() -> str:
    return say(
        "An all-in of half a bet or raise, or more, counts as a full one. A smaller one is no"
        " raise: a player who has yet to act may complete it, but one who has acted may only call"
        " or fold. You may not raise when no opponent could put in more."
    )

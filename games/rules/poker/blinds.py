"""The bets that are made before any card is dealt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..engine.errors import RuleError, quote
from ..engine.phrases import Phrase
from .betting import Betting
from .pots import Pot

# What a seat `posts`. An entry is a big blind out of turn, to be dealt in without waiting.
# A dead blind makes up a missed small blind. It goes into the main pot, and is not a bet.
SMALL, BIG, ENTRY, DEAD = "small_blind", "big_blind", "entry_blind", "dead_blind"
STAKE_KINDS = dict.fromkeys((SMALL, BIG, ENTRY, DEAD), "bet")

Phrase("stake.small_blind", "{who} posts the small blind, {amount:money}.")
Phrase("stake.big_blind", "{who} posts the big blind, {amount:money}.")
Phrase("stake.entry_blind", "{who} posts {amount:money} to be dealt in.")
Phrase("stake.dead_blind", "{who} posts a missed small blind, {amount:money}.")


class Forced(NamedTuple):
    antes: dict[int, int]
    # Dead antes are part of nobody's stake: all of them go to the main pot.
    dead_antes: bool
    # Each is a seat, what it posts and the amount.
    blinds: list[tuple[int, str, int]]


def by_position(seats: Sequence[int]) -> dict[int, str]:
    """`seats` run clockwise from the button's left. Heads-up, the button is the small blind."""
    small, big = reversed(seats) if len(seats) == 2 else seats[:2]
    return {small: SMALL, big: BIG}


def checked(posts: Mapping[int, str]) -> Mapping[int, str]:
    kinds = list(posts.values())
    for kind in kinds:
        if kind not in (SMALL, BIG, ENTRY, DEAD):
            raise RuleError(f"a seat posts {SMALL}, {BIG}, {ENTRY} or {DEAD}, not {quote(kind)}")
    if kinds.count(BIG) != 1 or kinds.count(SMALL) > 1:
        raise RuleError(f"one seat must post the {BIG}, and at most one the {SMALL}")
    return posts


def post(betting: Betting, forced: Forced) -> tuple[int, dict[int, int]]:
    """Take the antes and then the blinds, as far as each stack goes.

    Return the first seat to act, on the big blind's left, and what each seat has bet so far.
    """
    felt, seats = betting.felt, betting.live
    for seat, ante in forced.antes.items():
        if paid := min(ante, felt.stacks[seat]):
            felt.stake(seat, "ante", paid)
            if forced.dead_antes:
                betting.extras.append(Pot(paid, tuple(seats)))
            else:
                betting.stakes[seat] += paid
    for seat, kind, amount in forced.blinds:
        if kind == DEAD and (paid := min(amount, felt.stacks[seat])):
            felt.stake(seat, kind, paid)
            betting.extras.append(Pot(paid, tuple(seats)))
    if felt.middle:
        betting.announce_pots()
    posted, last = {}, seats[-1]
    live = (blind for blind in forced.blinds if blind[1] != DEAD)
    for seat, kind, amount in sorted(live, key=lambda blind: blind[1] != SMALL):
        posted[seat] = min(amount, felt.stacks[seat])
        felt.stake(seat, kind, posted[seat])
        last = seat if kind == BIG else last
    return betting.clockwise_from(last)[1], posted

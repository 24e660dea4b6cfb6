"""What five cards are worth in Asian Stud: their value, and their bonus hand."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement
from math import comb, prod

from ..engine.cards import JOKER, RANK_OF, RANKS, SUITS, Card
from ..poker.ranking import ACE, Class, strength

POINTS = {card: 1 if rank == ACE else min(rank, 10) for card, rank in RANK_OF.items()} | {JOKER: 1}
BONUS_PAYS = {
    "five_aces": 3000,
    "royal_flush": 1000,
    "straight_flush": 400,
    "four_of_a_kind": 150,
    "full_house": 60,
    "flush": 40,
    "straight": 20,
    "three_of_a_kind": 9,
    "two_pair": 5,
}


def qualifying_threes(cards: Sequence[Card]) -> list[list[Card]]:
    threes = combinations(cards, 3)
    return [[a, b, c] for a, b, c in threes if (POINTS[a] + POINTS[b] + POINTS[c]) % 10 == 0]


def hand_value(cards: Sequence[Card]) -> int:
    """1 to 10, or 0 for a hand that does not qualify.

    A qualifying three ends in 0, so the other two end in the same digit as all five.
    """
    return (sum(POINTS[card] for card in cards) % 10 or 10) if qualifying_threes(cards) else 0


def bonus_hand(cards: Sequence[Card]) -> str:
    """The hand's key in a pay table. The joker completes a run, and is otherwise an ace."""
    hand_class, top, *_ = strength(cards, (JOKER,))
    if hand_class == Class.STRAIGHT_FLUSH and top == ACE:
        return "royal_flush"
    if JOKER in cards and hand_class not in (Class.STRAIGHT, Class.FLUSH, Class.STRAIGHT_FLUSH):
        hand_class = strength(["As" if card == JOKER else card for card in cards], runs=False)[0]
    return "five_aces" if hand_class == Class.FIVE_OF_A_KIND else Class(hand_class).name.lower()


@cache
def hand_kinds() -> list[tuple[int, str, int]]:
    """Every five-card hand, in groups: how many, their bonus hand and their value.

    Suits matter only when they are all the same, so two hands stand for each set of ranks.
    """
    kinds = []
    for joker in ([], [JOKER]):
        for ranks in combinations_with_replacement(RANKS, 5 - len(joker)):
            ways = prod(comb(4, count) for count in Counter(ranks).values())
            suited = 4 if len(set(ranks)) == len(ranks) else 0
            mixed = [rank + SUITS[place % 4] for place, rank in enumerate(ranks)]
            for count, cards in ((ways - suited, mixed), (suited, [rank + "s" for rank in ranks])):
                if count:
                    kinds.append((count, bonus_hand(cards + joker), hand_value(cards + joker)))
    return kinds

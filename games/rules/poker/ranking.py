"""Ranks the best five of any number of cards, wilds included, without trying substitutions."""

from collections.abc import Container, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import zip_longest

from ..engine.cards import RANK_OF, RANKS, SUITS, Card
from ..engine.felt import Part
from ..engine.phrases import Fact, Phrase, phrases

# The class, then the ranks of the cards that play, the deciding ones first. More is better,
# and a hand that lacks a kicker is a shorter tuple, so it compares lower.
Strength = tuple[int, ...]

ACE = 14
_DOWN = range(ACE, 1, -1)
_STRAIGHTS = [(top, top - 1, top - 2, top - 3, top - 4 if top > 5 else ACE) for top in _DOWN[:10]]
_STRAIGHT_BITS = [(sum(1 << rank for rank in ranks), ranks) for ranks in _STRAIGHTS]


class Class(IntEnum):
    NOTHING = 0
    ONE_PAIR = 1
    TWO_PAIR = 2
    THREE_OF_A_KIND = 3
    STRAIGHT = 4
    FLUSH = 5
    FULL_HOUSE = 6
    FOUR_OF_A_KIND = 7
    STRAIGHT_FLUSH = 8
    FIVE_OF_A_KIND = 9


_OF_A_KIND = (
    Class.NOTHING,
    Class.NOTHING,
    Class.ONE_PAIR,
    Class.THREE_OF_A_KIND,
    Class.FOUR_OF_A_KIND,
    Class.FIVE_OF_A_KIND,
)

_NAMES = dict(
    enumerate("two three four five six seven eight nine ten jack queen king ace".split(), 2)
)
phrases("rank", _NAMES)
phrases("ranks", {rank: name + ("es" if name == "six" else "s") for rank, name in _NAMES.items()})
_ROYAL_FLUSH = Phrase("hand.royal_flush", "a royal flush", short="royal flush")
_NAMED_BY_CLASS = {
    Class.TWO_PAIR,
    Class.STRAIGHT,
    Class.FLUSH,
    Class.FULL_HOUSE,
    Class.STRAIGHT_FLUSH,
}
_BEATS = Phrase("hand.beats", "the {rank:rank} beats the {other:rank}")
_ONE_MORE = Phrase("hand.one_more", "the {rank:rank} is one card more")
_PHRASES = {
    hand_class: Phrase(f"hand.{hand_class.name.lower()}", english, short=short)
    for hand_class, english, short in (
        (Class.FIVE_OF_A_KIND, "five {top:ranks}", "five {top:ranks}"),
        (Class.STRAIGHT_FLUSH, "a straight flush, {top:rank} high", "straight flush"),
        (Class.FOUR_OF_A_KIND, "four {top:ranks}", "four {top:ranks}"),
        (Class.FULL_HOUSE, "a full house, {top:ranks} over {second:ranks}", "full house"),
        (Class.FLUSH, "a flush, {top:rank} high", "flush"),
        (Class.STRAIGHT, "a straight, {top:rank} high", "straight"),
        (Class.THREE_OF_A_KIND, "three {top:ranks}", "three {top:ranks}"),
        (Class.TWO_PAIR, "two pairs, {top:ranks} and {second:ranks}", "two pairs"),
        (Class.ONE_PAIR, "a pair of {top:ranks}", "pair of {top:ranks}"),
        (Class.NOTHING, "{top:rank} high", "{top:rank} high"),
    )
}


def strength(cards: Sequence[Card], wilds: Container[Card] = (), *, runs: bool = True) -> Strength:
    """With `runs` off, or fewer than five cards, straights and flushes do not count."""
    ranks = [RANK_OF[card] for card in cards if card not in wilds]
    ranks.sort(reverse=True)
    spare = len(cards) - len(ranks)
    best = _groups(tuple(ranks), spare)
    if runs and len(cards) >= 5 and best[0] < Class.FIVE_OF_A_KIND:
        naturals = [card for card in cards if card not in wilds]
        written = "".join(naturals)
        for suit in SUITS:
            if written.count(suit) + spare >= 5:
                best = max(best, _suited(naturals, suit, spare))
        if best[0] < Class.STRAIGHT and (straight := _straight(ranks, spare)):
            return (Class.STRAIGHT, *straight)
    return best


# Large enough for every hand that can show in stud.
@lru_cache(maxsize=8192)
def _groups(ranks: tuple[int, ...], spare: int) -> Strength:
    """Wilds always do best by joining the largest group, the highest of equals."""
    if not ranks or spare >= 5:
        size = min(spare, 5)
        return (_OF_A_KIND[size], *[ACE] * size)
    size = top = 0
    for rank in ranks:
        count = min(ranks.count(rank) + spare, 5)
        if count > size:
            size, top = count, rank
    group = [top] * size
    rest = [rank for rank in ranks if rank != top]
    if size in (2, 3):
        for rank in rest:
            if rest.count(rank) >= 2:
                if size == 3:
                    return (Class.FULL_HOUSE, *group, rank, rank)
                kicker = [other for other in rest if other != rank][:1]
                return (Class.TWO_PAIR, *group, rank, rank, *kicker)
    return (_OF_A_KIND[size], *group, *rest[: 5 - size])


def _straight(ranks: list[int], spare: int) -> tuple[int, ...]:
    held = 0
    for rank in ranks:
        held |= 1 << rank
    for bits, straight in _STRAIGHT_BITS:
        if (bits & held).bit_count() + spare >= 5:
            return straight
    return ()


def _suited(naturals: list[Card], suit: str, spare: int) -> Strength:
    ranks = [RANK_OF[card] for card in naturals if card[1] == suit]
    if len(ranks) + spare < 5:
        return ()
    if straight := _straight(ranks, spare):
        return (Class.STRAIGHT_FLUSH, *straight)
    # A flush never has a rank twice, so wilds stand for the highest ranks that it lacks.
    filled = ranks + [rank for rank in _DOWN if rank not in ranks][:spare]
    return (Class.FLUSH, *sorted(filled, reverse=True)[:5])


def name_of(value: Strength) -> Fact:
    hand_class, top = Class(value[0]), value[1]
    if hand_class == Class.STRAIGHT_FLUSH and top == ACE:
        return _ROYAL_FLUSH()
    if hand_class in (Class.FULL_HOUSE, Class.TWO_PAIR):
        return _PHRASES[hand_class](top=top, second=value[4])
    return _PHRASES[hand_class](top=top)


def deciding_card(winner: Strength, loser: Strength) -> Fact | None:
    """What tells two hands apart, where their short names do not."""
    named_by = 1 if winner[0] in _NAMED_BY_CLASS else 2
    if winner[:named_by] != loser[:named_by]:
        return None
    rank, other = next(pair for pair in zip_longest(winner, loser) if pair[0] != pair[1])
    return _BEATS(rank=rank, other=other) if other else _ONE_MORE(rank=rank)


def read_hand(cards: Sequence[Card], wilds: Container[Card], value: Strength) -> Part:
    """Name a hand, the cards that play, and in `stands_for` what each of those counts as."""
    naturals = [card for card in cards if card not in wilds]
    spare = [card for card in cards if card in wilds]
    suits = SUITS
    if value[0] in (Class.FLUSH, Class.STRAIGHT_FLUSH):
        suits = next(suit for suit in SUITS if _suited(naturals, suit, len(spare)) == value)
    plays: list[Card] = []
    stands_for: list[Card] = []
    for rank in value[1:]:
        options = [RANKS[rank - 2] + suit for suit in suits]
        natural = next((card for card in options if card in naturals), None)
        if natural:
            naturals.remove(natural)
        plays.append(natural or spare.pop(0))
        unused = (card for card in options if card not in stands_for)
        stands_for.append(natural or next(unused, options[0]))
    return {"words": name_of(value), "plays": plays, "stands_for": stands_for}

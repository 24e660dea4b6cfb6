from collections import Counter
from itertools import combinations, combinations_with_replacement
from math import comb
from random import Random

import pytest
from pokerkit import StandardHighHand

from games.rules.as_nas import AsNas
from games.rules.baseball import Baseball
from games.rules.engine import phrases
from games.rules.engine.cards import PACK, RANK_OF
from games.rules.poker.ranking import read_hand, strength

WILDS = Baseball.wilds
NATURALS = [card for card in PACK if card not in WILDS]
SHAPES = {(5,): 9, (4, 1): 7, (3, 2): 6, (3, 1, 1): 3, (2, 2, 1): 2, (2, 1, 1, 1): 1}


def plain_value(ranks, suited):
    """Five cards, by the book."""
    counts = Counter(ranks)
    ordered = sorted(ranks, key=lambda rank: (counts[rank], rank), reverse=True)
    if len(counts) < 5:
        return (SHAPES[tuple(sorted(counts.values(), reverse=True))], *ordered)
    wheel = ordered == [14, 5, 4, 3, 2]
    straight = wheel or ordered[0] - ordered[4] == 4
    hand_class = 8 if straight and suited else 5 if suited else 4 if straight else 0
    return (hand_class, *([5, 4, 3, 2, 14] if wheel else ordered))


def by_substitution(cards):
    """Every five cards, with every rank for every wild. Wilds take the suit that helps."""
    naturals = [card for card in cards if card not in WILDS]
    best = ()
    for used in range(min(len(cards) - len(naturals), 5) + 1):
        fives = {
            (tuple(sorted(RANK_OF[c] for c in kept)), len({c[1] for c in kept}) <= 1)
            for kept in combinations(naturals, 5 - used)
        }
        for ranks, suited in fives:
            for stand_ins in combinations_with_replacement(range(2, 15), used):
                best = max(best, plain_value(ranks + stand_ins, suited))
    return best


def random_hand(luck, size):
    wilds = luck.choices(range(6), [20, 30, 25, 4, 1, 1])[0]
    # Two suits make flushes common enough to test.
    naturals = [card for card in NATURALS if card[1] in luck.choice(["cd", "cdhs"])]
    return luck.sample(sorted(WILDS), wilds) + luck.sample(naturals, size - wilds)


@pytest.mark.parametrize("size", range(5, 12))
def test_the_evaluator_agrees_with_brute_force_and_names_the_cards_that_play(size):
    luck = Random(size)
    for _ in range({5: 150, 6: 100, 7: 60}.get(size, 20)):
        cards = random_hand(luck, size)
        value = strength(cards, WILDS)
        assert value == by_substitution(cards), cards
        hand = read_hand(cards, WILDS, value)
        assert len(set(hand["plays"]) & set(cards)) == 5
        meant = hand["stands_for"]
        assert all(c == m or c in WILDS for c, m in zip(hand["plays"], meant, strict=True))
        assert plain_value([RANK_OF[c] for c in meant], len({c[1] for c in meant}) == 1) == value


def test_without_wilds_it_orders_hands_as_pokerkit_does():
    luck = Random(1)
    hands = [luck.sample(luck.choice([PACK, PACK[:26]]), luck.randint(5, 7)) for _ in range(600)]
    ranked = sorted((strength(cards), "".join(cards)) for cards in hands)
    theirs = [StandardHighHand.from_game(cards) for _, cards in ranked]
    for place in range(1, len(ranked)):
        tied = ranked[place - 1][0] == ranked[place][0]
        assert theirs[place - 1] == theirs[place] if tied else theirs[place - 1] < theirs[place]


@pytest.mark.parametrize(
    ("cards", "words", "stands_for"),
    [
        ("Ad 9c Jd 6d 2d", "a flush, ace high", "Ad Kd Jd 6d 2d"),
        ("9c 9d 9h 3c 3d 2c", "five aces", "Ac Ad Ah As Ac"),
        ("Ac 2d 9h 4s 5c", "a straight, five high", "5c 4s 3c 2d Ac"),
        ("9c 3d", "a pair of aces", "Ac Ad"),
        ("6c 6d Kh Ks 9c", "a full house, kings over sixes", "Kh Ks Kc 6c 6d"),
    ],
)
def test_a_hand_is_told_in_words_with_what_each_wild_stands_for(cards, words, stands_for):
    hand = Baseball().read_hand(cards.split())
    assert (phrases.words(hand["words"]), " ".join(hand["stands_for"])) == (words, stands_for)


@pytest.mark.parametrize(
    ("game", "better", "worse"),
    [
        (AsNas, "Qc Qd Qh Tc Td", "Jc Jd Jh Ac Ad"),
        (AsNas, "Kc Kd Kh Ac Td", "Kc Kd Kh Qc Jd"),
        (AsNas, "Ac Ad Th Tc Jd", "Kc Kd Qh Qc Jd"),
        (AsNas, "Ac Ad Th Tc Qd", "Ac Ad Th Tc Jd"),
        (AsNas, "Tc Td Jh Qc Kd", "Ac Kc Qc Jc Tc"),
        (AsNas, "Tc Td Th Ts Tc", "Ac Ad Ah As Kc"),
        (Baseball, "Kc Kd 2h", "Kh Ks"),
        (Baseball, "2c 2d", "8h 7h 6h 5h"),
    ],
)
def test_one_hand_beats_another(game, better, worse):
    assert game().strength(better.split()) > game().strength(worse.split())


@pytest.mark.slow
def test_the_class_counts_with_threes_and_nines_wild_are_those_of_the_rules():
    counts = Counter()
    for wilds in range(6):
        for naturals in combinations(NATURALS, 5 - wilds):
            hand_class = strength((*naturals, *sorted(WILDS)[:wilds]), WILDS)[0]
            counts[hand_class] += comb(len(WILDS), wilds)
    assert [counts[hand_class] for hand_class in range(9, -1, -1)] == [
        *(8_152, 11_464, 130_552, 18_480, 26_592, 89_400, 631_920, 71_280, 1_141_920, 469_200)
    ]

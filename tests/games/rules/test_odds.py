from collections import Counter
from itertools import combinations, combinations_with_replacement
from random import Random
from statistics import pstdev

import pytest

from games.rules.asian_stud import odds
from games.rules.asian_stud.game import AsianStud
from games.rules.asian_stud.hands import BONUS_PAYS, POINTS, bonus_hand, hand_kinds, hand_value
from games.rules.engine.play import Play

VALUE_COUNTS = [
    *(968_621, 195_764, 185_472, 188_128, 184_592, 194_728),
    *(184_832, 188_128, 184_832, 184_348, 210_240),
]
BONUS_COUNTS = [1, 24, 180, 828, 4_368, 7_804, 20_532, 63_360, 138_600]
EVEN_MONEY = {"raise_odds": [1] * 9}


def assert_counts(kinds):
    values, hands = Counter(), Counter()
    for count, hand, value in kinds:
        values[value] += count
        hands[hand] += count
    assert [values[value] for value in range(11)] == VALUE_COUNTS
    assert [hands[hand] for hand in BONUS_PAYS] == BONUS_COUNTS


def test_the_hand_counts_are_those_of_the_rules():
    assert_counts(hand_kinds())


@pytest.mark.slow
def test_the_hand_counts_hold_card_by_card():
    hands = combinations(AsianStud().deck(1), 5)
    assert_counts((1, bonus_hand(cards), hand_value(cards)) for cards in hands)


@pytest.mark.parametrize(
    ("terms", "best", "always"),
    [
        ({}, 2.9166, 3.0950),
        ({"commission_bps": 0}, -1.2245, -1.1742),
        (EVEN_MONEY, 14.4077, 14.5860),
        (EVEN_MONEY | {"commission_bps": 0}, 10.8714, 10.9217),
    ],
)
def test_the_edges_are_those_of_the_rules(terms, best, always):
    found = odds.exact_odds(AsianStud.under(terms))
    edges = found.edge_best_play, found.edge_always_raise, found.bonus_edge
    assert [round(edge, 4) for edge in edges] == [best, always, 5.6685]


def test_the_standard_deviation_is_that_of_rounds_really_played():
    luck, rules, results = Random(1), AsianStud(), []
    kinds = combinations_with_replacement(range(1, 11), 5)
    possible = [kind for kind in kinds if kind[0] in (1, 10) or len(set(kind)) > 1]
    holdings = dict(zip(possible, odds.holdings(), strict=True))
    for _ in range(6000):
        play = Play(rules, {1: 20_000}, luck.sample(rules.deck(1), 10))
        play.move({"seat": 1, "action": "ante", "amount": 10_000})
        _, value, house = holdings[tuple(sorted(POINTS[card] for card in play.felt.hands[1]))]
        # With no value, raising wins 0.95 when the house fails and loses 2 when it does not.
        worth_it = value or 2.95 * house[0] > sum(house)
        play.move({"seat": 1, "action": "raise" if worth_it else "fold"})
        results.append(play.felt.stacks[1] / 10_000 - 2)
    assert pstdev(results) == pytest.approx(odds.exact_odds(rules).standard_deviation, 0.02)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"commission_bps": 100}, "best play wins"),
        ({"min_ante": 1}, "an ante of 1 minor"),
        ({"min_ante": 20, "max_ante": 20}, None),
        ({"min_ante": 4, "max_ante": 4}, "an ante of 4 minor"),
        ({"bonus_pays": BONUS_PAYS | {"two_pair": 7}}, "the bonus bet wins"),
        ({"bonus_pays": BONUS_PAYS | {"two_pair": 7}, "max_bonus": 0}, None),
        ({}, None),
    ],
)
def test_terms_that_favour_the_player_are_found(terms, cause):
    rules = AsianStud.under(terms)
    found = odds.advantages(rules, odds.exact_odds(rules))
    assert [cause in how for how in found] == ([True] if cause else [])


@pytest.mark.parametrize("commission_bps", [160, 500])
def test_the_search_for_a_losing_ante_agrees_with_trying_each_ante(commission_bps):
    for ante in (3, 5, 9, 19, 33, 62):
        rules = AsianStud.under(
            {"commission_bps": commission_bps, "min_ante": ante, "max_ante": ante}
        )

        def raising(value, house, rules=rules, ante=ante):
            won = ante * sum(rules.odds_against(value, house))
            return won - max(won, 0) * commission_bps // 10_000

        results = [[raising(value, house) for house in range(11)] for value in range(11)]
        total = sum(
            hands * max(-ante * sum(house), sum(map(int.__mul__, results[value], house)))
            for hands, value, house in odds.holdings()
        )
        found = odds.losing_ante(rules, odds.exact_odds(rules).edge_best_play)
        assert found == (ante if total > 0 else None)


def test_the_greatest_payout_is_one_that_five_cards_can_win():
    # Five aces do not qualify, so they cannot also win the raise.
    assert AsianStud().greatest_payout == 1000 * 3000 + 10_000
    assert AsianStud.under({"max_bonus": 0}).greatest_payout == 4 * 10_000

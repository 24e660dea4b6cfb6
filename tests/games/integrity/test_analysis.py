import json
from itertools import islice
from math import comb, exp
from random import Random

import pytest

from games.demo.cheats import CHEATS, Cheat, Plot
from games.demo.styles import Blind
from games.integrity.analysis import add, findings, key_of, odds, related, weigh
from games.integrity.analysis.hands import Hands, valuer
from games.rules.engine.errors import RuleError
from games.rules.registry import GAMES

from .records import CHECKS, GIFT, heads_up, named, search, table
from .styles import TUNING

GOOD = ("loose", "loose", "loose", "solid")
ODD = ("random", "maniac", "station", "rock", "folder", "reader")


def test_gross_dumping_is_found_in_a_few_rounds_with_all_that_a_case_shows():
    (found,) = search(map(heads_up, range(1, 6)))
    assert (found.kind, found.players, found.first_round) == ("dumping", ("ann", "bob"), 1)
    assert found.summary == "ann seems to lose chips to bob on purpose."
    assert found.flows == [{"from": "ann", "to": "bob", "amount": 5 * 45_100}]
    assert found.results[0]["together"] == {"rounds": 5, "net": -5 * 45_100}
    assert found.signs[0]["together"] == {"spots": 5, "hits": 5}
    assert sorted(each["round"] for each in found.rounds) == [1, 2, 3, 4, 5]
    assert "folded to bob for next to nothing, holding" in found.rounds[0]["reason"]
    assert (found.rounds[0]["pot"], found.rounds[0]["cost"]) == (90_300, 100)


def test_an_honest_past_hides_nothing_and_nor_does_letting_the_clock_fold():
    sums = {}
    assert not search((heads_up(n, moves=CHECKS) for n in range(605)), sums)
    timed_out = [*GIFT[:2], {"seat": 1, "action": "timeout"}]
    (found,) = search((heads_up(n, moves=timed_out) for n in range(605, 613)), sums)
    assert (found.kind, found.first_round) == ("dumping", 600)


def test_a_link_adds_weight_and_is_never_enough():
    link, rounds = {key_of("bob", "ann")}, list(map(heads_up, range(3)))
    assert not search(rounds)
    assert [found.linked for found in search(rounds, linked=link)] == [True]
    assert not search((heads_up(n, moves=CHECKS) for n in range(40)), linked=link)


def test_those_who_dump_to_one_player_are_one_ring_from_the_keys_that_it_names():
    sums = {}
    rounds = (heads_up(n, (name, "bob")) for name in ("ann", "cy") for n in range(6))
    assert named(search(rounds, sums)) == [("dumping", "ann", "bob", "cy")]
    keys = weigh(heads_up(1, ("cy", "bob"))).keys
    loaded = {key: sums[key] for key in keys}
    assert named(findings(loaded, keys)) == [("dumping", "bob", "cy")]
    loaded |= {key: sums[key] for key in related(loaded, keys) if key in sums}
    assert named(findings(loaded, keys)) == [("dumping", "ann", "bob", "cy")]


def test_sums_stored_as_json_by_key_come_to_the_same():
    whole, stored = {}, {}
    for record in table("holdem", GOOD, 40, Plot("dumping")):
        evidence = weigh(record)
        add(whole, evidence)
        loaded = {key: json.loads(stored[key]) for key in evidence.keys if key in stored}
        add(loaded, evidence)
        assert loaded.keys() == set(evidence.keys)
        stored |= {key: json.dumps(value, sort_keys=True) for key, value in loaded.items()}
    assert {key: json.loads(value) for key, value in stored.items()} == whole


@pytest.mark.parametrize(
    ("key", "plot", "rounds", "expected"),
    [
        ("baseball", Plot("dumping", trick=1), 40, ("dumping", "p1", "p2")),
        ("holdem", Plot("soft_play", trick=1), 120, ("soft_play", "p1", "p2")),
        ("omaha", Plot("squeezing", trick=1), 40, ("squeezing", "p1", "p2")),
        ("as-nas", Plot("squeezing", players=3), 120, ("squeezing", "p1", "p2", "p3")),
        ("as-nas", Plot("card_sharing", trick=1), 150, ("card_sharing", "p1", "p2")),
        ("holdem", Plot("sees_all"), 100, ("card_sharing", "p1")),
    ],
)
def test_each_cheat_is_named_for_what_it_is(key, plot, rounds, expected):
    styles = GOOD + ("loose",) * (plot.players > 2)
    assert named(search(table(key, styles, rounds, plot))) == [expected]


@pytest.mark.parametrize("key", ["as-nas", "holdem"])
def test_a_dumper_whose_partner_plays_straight_is_found(key, monkeypatch):
    def stay_only_when_behind(scene, team, honest):
        if scene.seat == team[0] and team[1] in scene.opponents:
            return scene.stay() if scene.is_behind(team[1]) else scene.give_up()

    monkeypatch.setitem(CHEATS, "dumping", Cheat("dumping", (stay_only_when_behind,), 1))
    assert named(search(table(key, GOOD, 40, Plot("dumping")))) == [("dumping", "p1", "p2")]


def test_raising_into_the_better_hand_is_dumping_though_the_winner_seems_wild():
    found = search(table("holdem", GOOD, 40, Plot("dumping", trick=2)))
    assert "p1 seems to lose chips to p2 on purpose." in [each.summary for each in found]


def test_bad_players_who_always_sit_together_are_not_cheats():
    assert not search(table("as-nas", ODD, 300, terms={"max_bet": 50_000}))
    assert not search(table("as-nas", ("random", "nagger"), 300, terms={"max_bet": 50_000}))


@pytest.mark.slow
def test_nor_is_one_who_raises_and_folds_blindly_beside_a_maniac():
    styles = TUNING | {"blind": Blind(folds=0.4, raises=0.35)}
    seated = ("blind", "maniac", "rock", "rock", "solid")
    assert not search(table("baseball", seated, 600, known=styles))


@pytest.mark.slow
@pytest.mark.parametrize("key", ["as-nas", "baseball", "holdem", "omaha"])
def test_nor_are_they_after_thousands_of_rounds(key):
    assert not search(table(key, ODD, 2500))


@pytest.mark.slow
def test_a_subtle_cheat_that_starts_after_a_long_honest_past_is_found():
    rounds = table("as-nas", GOOD, 3300, Plot("squeezing", subtle=True, after=3000))
    sums = {}
    assert "squeezing" not in {found.kind for found in search(islice(rounds, 3000), sums)}
    assert named(search(rounds, sums)) == [("squeezing", "p1", "p2")]


def test_the_weight_of_honest_counts_is_a_fair_bet():
    """Over every way that the hits could fall, the likelihood ratio averages one."""
    spots, others, hits = 7, 11, 6
    chances = [comb(spots, n) * comb(others, hits - n) * 1.2**n for n in range(hits + 1)]
    ratios = [exp(odds.weight([("1-", (spots, n, others, hits - n))])) for n in range(hits + 1)]
    assert ratios == sorted(ratios)
    assert sum(map(float.__mul__, chances, ratios)) / sum(chances) == pytest.approx(1)


def test_the_quick_values_of_hands_are_the_games_own():
    luck = Random(1)
    for _ in range(300):
        cards, shared = luck.sample(GAMES["omaha"]().deck(2), 9), luck.choice((3, 4, 5))
        for game in (GAMES["holdem"](), GAMES["omaha"]()):
            hole, board = cards[: game.hole_cards], cards[-shared:]
            assert valuer(game, board)(hole) == game.value(hole, board)
        baseball, held = GAMES["baseball"](), cards[: luck.randint(2, 9)]
        assert valuer(baseball, ())(held) == baseball.strength(held)
    # Four aces and a king can be neither beaten nor tied from the other fifteen cards.
    hands = Hands(GAMES["as-nas"](), {1: "Ac Ad Ah As Kc".split()}, {1: [], 2: []}, ())
    assert hands.rank(1) == 1


def timed(count, apart, took):
    for number in range(count):
        start = number * apart
        moves = [CHECKS[0] | {"at": start}, CHECKS[1] | {"at": start + took(number)}]
        yield heads_up(number, moves=moves)


def test_play_too_regular_or_too_long_is_flagged_only_where_moves_have_times():
    luck = Random(1)

    def person(number):
        return luck.lognormvariate(1, 0.6)

    assert named(search(timed(200, 30, lambda number: 2 + number % 3 / 10))) == [
        ("too_regular", "bob")
    ]
    assert not search(timed(200, 30, person))
    assert named(search(timed(57, 1200, person))) == [("too_long", "ann"), ("too_long", "bob")]
    assert not search(timed(57, 1900, person))
    moves = [CHECKS[0] | {"at": "2026-01-01T00:00:00Z"}, CHECKS[1] | {"at": "2026-01-01 00:00:03"}]
    assert [turn.took for turn in weigh(heads_up(1, moves=moves)).turns] == [None, 3]
    with pytest.raises(RuleError, match="move 1: at must be an ISO 8601 time"):
        weigh(heads_up(1, moves=[CHECKS[0] | {"at": "noon"}, CHECKS[1]]))

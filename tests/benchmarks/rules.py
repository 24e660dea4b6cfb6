"""Whole six-player rounds: our seven-card Baseball beside PokerKit's seven-card stud.

Both sides shuffle, then choose evenly among the legal actions. Neither folds when checking is
free, since PokerKit forbids it, and both allow one bet and three raises.
"""

from random import Random

from pokerkit import Automation, FixedLimitSevenCardStud

from games.rules.baseball import Baseball
from games.rules.engine.cards import PACK
from games.rules.engine.play import Play

from .figures import beside_peer, rate

PLAYERS, STACK = 6, 20_000
BASEBALL = Baseball.under({"cards": 7, "max_raises": 3})
STUD = FixedLimitSevenCardStud(tuple(Automation), True, 100, 50, 100, 200)


def _pick(options, luck):
    return options[int(luck.random() * len(options))]


def our_round(luck):
    """Returns the number of moves."""
    deck = list(PACK)
    luck.shuffle(deck)
    play, moves = Play(BASEBALL, dict.fromkeys(range(1, PLAYERS + 1), STACK), deck, 1), 0
    while not play.finished:
        (prompt,) = play.felt.prompts.values()
        offers = prompt["offers"]
        offer = _pick(offers[1:] if prompt["default"] == "check" else offers, luck)
        move = {"seat": prompt["seat"], "action": offer["action"]}
        if "amount" in offer:
            move["amount"] = offer["amount"]["min"]
        play.move(move)
        moves += 1
    return moves


def peer_round(luck):
    state, moves = STUD(STACK, PLAYERS), 0
    while state.status:
        actions = (
            (state.can_post_bring_in, state.post_bring_in),
            (state.can_fold, state.fold),
            (state.can_check_or_call, state.check_or_call),
            (state.can_complete_bet_or_raise_to, state.complete_bet_or_raise_to),
        )
        _pick([act for is_legal, act in actions if is_legal()], luck)()
        moves += 1
    return moves


def measure(runs, seconds):
    luck = Random(1)
    figure = beside_peer(
        lambda: rate(lambda: our_round(luck), seconds),
        lambda: rate(lambda: peer_round(luck), seconds),
        runs=runs,
        unit="rounds a second",
    )
    # The games differ, so say how much play there is in a round of each.
    lengths = {
        side: sum(one_round(luck) for _ in range(200)) / 200
        for side, one_round in (("ours", our_round), ("peer", peer_round))
    }
    return figure | {"moves_a_round": lengths}

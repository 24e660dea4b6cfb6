"""Betting, showing and practice play that the worked rounds' stacks cannot tell."""

import json
from random import Random

import pytest

from games.rules.as_nas import AsNas
from games.rules.engine.cards import PACK
from games.rules.engine.game import Sight
from games.rules.engine.play import Play
from games.rules.holdem import Holdem
from games.rules.older_rounds import as_of
from games.rules.omaha import Omaha
from games.rules.record import replay

LIMIT, LIMPED = Holdem(structure="fixed-limit"), "call, call, check"


def played(game, stacks, moves, deck=None):
    """The last seat has the button. A move is `call`, `raise 50`, or with `!` one that shows."""
    deck = deck.split() if deck else game.deck(len(stacks))
    play = Play(game, dict(enumerate(stacks, 1)), deck, len(stacks))
    for move in filter(None, moves.split(", ")):
        action, _, amount = move.rstrip("!").partition(" ")
        more = {"amount": int(amount or 0), "show": move.endswith("!")}
        play.move({"seat": play.waiting[0], "action": action, **more})
    return play


@pytest.mark.parametrize(
    ("game", "stacks", "moves", "sizes"),
    [
        (Holdem(), [9000] * 3, "raise 250", (250, 8650)),
        (Holdem(), [9000] * 3, "call, call", (100, 8900)),
        (Omaha(), [9000] * 3, "", (100, 250)),
        (Omaha(), [9000] * 3, "raise 250", (250, 800)),
        (Holdem(), [360, 9000, 9000], "raise 200, raise 60, call", None),
        (Holdem(), [400, 500, 9000, 9000], "raise 200, call, raise 100, raise 100", (200, 8500)),
        (Holdem(), [130, 9000, 9000], "call, call, check, bet 30, call", (100, 8870)),
        (Holdem(), [9000, 130, 9000], "call, call, check, check, bet 30, call", None),
        (Holdem(structure="fixed-limit"), [9000] * 3, "raise 100, raise 100, raise 100", None),
        # Under half a bet may be completed, but not by a player who has acted.
        (LIMIT, [149, 9000, 9000], f"{LIMPED}, bet 49", (51, 51)),
        (LIMIT, [149, 9000, 9000], f"{LIMPED}, bet 49, raise 51", (100, 100)),
        (LIMIT, [9000, 149, 9000], f"{LIMPED}, check, bet 49, call", None),
        (LIMIT, [9000, 9000, 130], "raise 30", (70, 70)),
        (LIMIT, [9000, 249, 9000], f"{LIMPED}, bet 100, raise 49, call", None),
        # Half a bet is a full one, and so are two all-ins that add up to it.
        (LIMIT, [150, 9000, 9000], f"{LIMPED}, bet 50", (100, 100)),
        (LIMIT, [9000, 250, 9000], f"{LIMPED}, bet 100, raise 50, call", (100, 100)),
        (LIMIT, [9000, 9000, 130, 160], "raise 30, raise 30", (100, 100)),
        # Only a full raise counts towards the cap.
        (LIMIT, [9000, 9000, 130], "raise 30, raise 70, raise 100", (100, 100)),
        (LIMIT, [9000, 9000, 150], "raise 50, raise 100, raise 100", None),
        (as_of(LIMIT, 1), [149, 9000, 9000], f"{LIMPED}, bet 49", (100, 100)),
        (as_of(LIMIT, 1), [9000, 250, 9000], f"{LIMPED}, bet 100, raise 50, call", None),
        (AsNas(structure="pot-limit"), [9000] * 2, "bet 200", (200, 600)),
        (AsNas(structure="no-limit"), [9000] * 2, "bet 300" + ", raise 300" * 6, (300, 6800)),
    ],
)
def test_what_may_be_raised(game, stacks, moves, sizes):
    (prompt,) = played(game, stacks, moves).felt.prompts.values()
    size = prompt["offers"][-1].get("amount")
    assert (size and tuple(size.values())) == sizes


@pytest.mark.parametrize(
    ("version", "amount", "legal"),
    [
        (1, 100, True),
        (1, 70, False),
        (2, 100, False),
        (2, 70, True),
        (None, 70, True),
        (3, 70, False),
    ],
)
def test_a_record_replays_under_the_rules_of_its_version(version, amount, legal):
    seats = [{"seat": seat, "stack": stack} for seat, stack in enumerate([900, 900, 130], 1)]
    moves = [{"seat": s, "action": "raise", "amount": n} for s, n in [(3, 30), (1, amount)]]
    record = {"game": "holdem", "game_version": version, "terms": LIMIT.terms, "button": 3}
    result = replay(record | {"seats": seats, "deck": DECK, "moves": moves}).result
    assert ("error" not in result) == legal


DECK = "As Ah Kd Qd 2c 7h 9s Jc 3d"
TO_THE_RIVER = "call, check" + ", check" * 4


@pytest.mark.parametrize(
    ("moves", "shown"),
    [
        (f"{TO_THE_RIVER}, check, check", [1]),
        (f"{TO_THE_RIVER}, check, check!", [1, 2]),
        (f"{TO_THE_RIVER}, check, bet 100, call", [2, 1]),
        (f"call!, check{', check' * 6}", [1]),
        ("raise 100, fold", []),
        ("raise 100!, fold!", [2]),
    ],
)
def test_a_beaten_hand_is_mucked_unless_its_last_move_shows_it(moves, shown):
    public = [part for part, _ in played(Holdem(), [900, 900], moves, DECK).felt.events]
    assert [part["seat"] for part in public if part["kind"] == "show"] == shown
    if 2 not in shown:
        assert not any(secret in json.dumps(public) for secret in ("Ah", "Qd", "hand.beats"))


def test_all_in_hands_are_shown_before_each_street_is_dealt():
    events = played(Holdem(), [900, 700], "raise 600, call", DECK).felt.events
    kinds = [part["kind"] for part, _ in events if part["kind"] in ("show", "run_out", "card")]
    assert " ".join(kinds[4:14]) == "show show run_out card card card run_out card run_out card"


@pytest.mark.parametrize(
    ("hole", "board", "cost", "actions"),
    [
        ("As Ah", "", 100, {"raise"}),
        ("As Ah", "", 9000, {"raise"}),
        ("7s 2h", "", 100, {"fold"}),
        ("Ks 9h", "", 9000, {"fold"}),
        ("As Ks", "Qs Js Ts", 9000, {"call", "raise"}),
        ("As Kh", "Ad 7c 2h", 200, {"call", "raise"}),
        ("6s 5s", "Ks Js 2h", 100, {"call"}),
        ("4s 3h", "Kd Kc 9h 9s Qd", 300, {"fold"}),
    ],
)
def test_a_practice_player_is_not_silly(hole, board, cost, actions):
    push = {"action": "raise", "cost": cost, "amount": {"min": cost, "max": 10**5}}
    prompt = {"offers": [{"action": "fold"}, {"action": "call", "cost": cost}, push]}
    sights = (Sight(prompt, hole.split(), 400 + cost, n / 10, board.split()) for n in range(10))
    assert {Holdem().practice(sight)["action"] for sight in sights} <= actions


def test_practice_players_beat_one_who_always_calls_and_one_who_always_shoves():
    for rival in (1, -1):
        won, luck = 0, Random(1)
        for number in range(300):
            play = Play(Holdem(), {1: 10_000, 2: 10_000}, luck.sample(PACK, 52), number % 2 + 1)
            while not play.finished:
                felt, (prompt,) = play.felt, play.felt.prompts.values()
                offer = prompt["offers"][rival]
                move = {"action": offer["action"], "amount": offer.get("amount", {}).get("max")}
                if prompt["seat"] == 1:
                    sight = Sight(prompt, felt.hands[1], felt.middle, luck.random(), felt.board)
                    move = Holdem().practice(sight)
                play.move({"seat": prompt["seat"], **move})
            won += play.felt.stacks[1] - 10_000
        assert won > 0

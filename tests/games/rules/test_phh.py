import json
from io import StringIO

import pytest
from django.core.management import call_command

from games.rules.phh.playing import replay_all

HAND = """# A comment.
variant = 'NT'
antes = [0, 0, 0]
blinds_or_straddles = [0.25, 0.50, 0]
min_bet = 0.50
starting_stacks = [50, 20.10, 50]
actions = [
  "d dh p1 ????",  # Never seen.
  "d dh p2 ????", "d dh p3 AsKs",
  "p3 cbr 1.55 # to, not by", "p1 f", "p2 cc", "# the flop",
  "d db 2c7d9h", "p2 cc", "p3 cc", "d db Jc", "p2 cc", "p3 cc", "d db 3s", "p2 cc", "p3 cc",
  "p2 sm 2d4h", "p3 sm",
]
"""


def result(text):
    (replayed,) = replay_all(text)
    return replayed.result


def test_cents_comments_and_unknown_cards_are_read():
    stacks = {"1": 49.75, "2": 21.9, "3": 48.45}
    assert result(HAND) == {"finished": True, "stacks": stacks, "commission": 0, "house": 0}


@pytest.mark.parametrize(
    ("old", "new", "stacks"),
    [
        ('"p2 sm 2d4h", "p3 sm"', '"p2 sm", "p3 sm -"', [49.75, 18.55, 51.8]),
        ("AsKs", "JsJd", [49.75, 21.9, 48.45]),  # The best hand is mucked.
        ('"p2 sm 2d4h", ', "", [49.75, 21.9, 48.45]),  # The last hand left need not show.
        ("antes = [0, 0, 0]", "antes = [0, 0, 1]", [49.75, 22.9, 47.45]),
    ],
)
def test_what_a_table_would_not_do_is_played_as_written(old, new, stacks):
    assert list(result(HAND.replace(old, new))["stacks"].values()) == stacks


def test_the_action_starts_after_a_straddle():
    hand = HAND.replace("0.50, 0]", "0.50, 1]").split('"p3 cbr')[0] + '"p1 f", "p2 f"]'
    assert result(hand)["stacks"] == {"1": 49.75, "2": 19.6, "3": 50.75}


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("'NT'", "'F7S'", '"F7S" (fixed-limit seven-card stud)'),
        ("min_bet", "least", "has no min_bet"),
        ("1.55", "0.75", "raise to 100 to 5000, not 75"),
        ('"p1 f", "p2 cc"', '"p2 cc", "p1 f"', "seat 2 is not asked"),
        ('"p1 f"', '"p4 f"', "not in the hand"),
        ('"p1 f"', '"p1 sd"', 'action 5, "p1 sd",'),
        ('"p2 cc", "# the flop",', "", "board is dealt out of turn"),
        ("2c7d9h", "As7d9h", "As is dealt 2 times"),
        ("AsKs", "AsKx", "not a card"),
        ("AsKs", "AsKsQs", "dealt 3 cards"),
        ("20.10", "inf", "not an amount"),
        ("[0, 0, 0]", "[0, 0]", "one amount for each player"),
        ('"p2 sm 2d4h"', '"p2 sm"', "none of their hands is shown"),
    ],
)
def test_a_bad_hand_is_refused_with_its_cause(old, new, error):
    assert error in result(HAND.replace(old, new))["error"]


def test_the_command_prints_a_line_for_each_hand_and_names_no_unknown_card(tmp_path):
    path, out = tmp_path / "hands.phhs", StringIO()
    unfinished = HAND.split('"p1 f"')[0] + "]"
    path.write_text(f"[1]\n{HAND}\n[2]\n{HAND.replace('NT', 'FR')}\n[3]\n{unfinished}")
    with pytest.raises(SystemExit):
        call_command("replay", path, "--json", stdout=out)
    first, second, third = map(json.loads, out.getvalue().splitlines())
    assert (first["finished"], third["waiting"]) == (True, [1])
    assert "razz" in second["error"]
    path.write_text(HAND)
    call_command("replay", path, stdout=out)
    assert "Seat 2 is dealt 2d" in out.getvalue()
    assert "Seat 1 is dealt" not in out.getvalue()

from random import Random

import pytest

from games.rules.baseball import Baseball
from games.rules.engine.cards import PACK
from games.rules.engine.play import Play


@pytest.mark.parametrize(("cards", "players"), [(5, 9), (7, 6)])
def test_a_full_table_dealt_all_four_fours_never_runs_out_of_cards(cards, players):
    rules = Baseball.under({"cards": cards})
    assert rules.max_players == players
    for seed in range(25):
        luck = Random(seed)
        deck = luck.sample([card for card in PACK if card[0] != "4"], 48)
        for suit in "cdhs":
            deck.insert(luck.randrange(cards * players), "4" + suit)
        play = Play(rules, dict.fromkeys(range(1, players + 1), 10**6), deck, button=1)
        while not play.finished:
            prompt = play.felt.prompts[play.waiting[0]]
            play.move({"seat": prompt["seat"], "action": prompt["offers"][1]["action"]})
        assert len(play.felt.dealt) == cards * players + 4


def test_the_first_jack_takes_the_button():
    button, drawn = Baseball().draw_for_button(
        [2, 5, 7], iter(["Ac", "2c", "9d", "Kh", "Js", "Jd"])
    )
    assert (button, [card for _, card in drawn]) == (5, ["Ac", "2c", "9d", "Kh", "Js"])


def test_a_tie_for_the_opening_goes_to_the_player_nearest_the_buttons_left():
    play = Play(Baseball(), {1: 5000, 2: 5000, 3: 5000}, "2c 2d 2h Ac 9d Ah".split(), button=1)
    assert play.waiting == [2]

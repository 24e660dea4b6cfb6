"""A result says why it is so."""

import pytest

from games.rules.baseball import Baseball
from games.rules.engine.phrases import words
from games.rules.picture import Picture
from games.rules.poker.ranking import deciding_card
from games.rules.record import replay


@pytest.mark.parametrize(
    ("winner", "loser", "why"),
    [
        ("Ac Ad 9h Ks 5c", "Ah As 3h Qs 5d", "the king beats the queen"),
        ("Ac Ad 9h Ks 6c", "Ah As 3h Kd 5d", "the six beats the five"),
        ("Ac Qc 8c 6c 2c", "Kd Qd 8d 6d 2d", "the ace beats the king"),
        ("Kc Kd 8h 8s 2c", "Kh Ks 7h 7s Ac", "the eight beats the seven"),
        ("Kc Kd 8h 7s 2c", "Qh Qs 8c 7h 2d", None),
        ("Kc Kd Kh 7s 2c", "Ah As 8c 7h 2d", None),
    ],
)
def test_the_deciding_card_is_named_where_two_hands_have_one_name(winner, loser, why):
    found = deciding_card(*(Baseball().strength(hand.split()) for hand in (winner, loser)))
    assert (found and words(found)) == why


def test_baseballs_sheet_shows_every_hand_in_order():
    (section,) = (part for part in Baseball().sheet(str) if part.title == "Hands, best first")
    classes = [Baseball().strength(example.cards.split())[0] for example in section.examples]
    assert classes == list(range(9, -1, -1))


def shown(cap, *actions):
    moves = [{"seat": seat, "action": action, "amount": 1100} for seat, action in actions]
    record = {
        "game": "as-nas",
        "terms": {"max_bet": 1100, "commission_cap": cap},
        "seats": [{"seat": seat, "stack": 5000} for seat in (1, 2)],
        "button": 2,
        "deck": "Ac Ad Ah As Kc Qc Jc Jd Tc Td",
        "moves": moves,
    }
    felt = replay(record).play.felt
    return Picture(felt.opening, felt.events).public()


@pytest.mark.parametrize(
    ("cap", "label", "amount"),
    [(50, "Commission, capped at 50 a round", -50), (120, "Commission, 5%", -120)],
)
def test_a_capped_commission_says_so(cap, label, amount):
    picture = shown(cap, (1, "bet"), (2, "call"))
    assert picture["seats"][0]["result"]["sum"][-1] == {"label": label, "amount": amount}
    assert picture["wins"][0]["beats"] == [{"seat": 2, "why": "the king beats the queen"}]


def test_a_seats_label_lasts_for_its_betting_round_and_tells_of_a_time_out():
    def labels(*actions):
        return [(s["recent_action"], s["timed_out"]) for s in shown(None, *actions)["seats"]]

    assert labels((1, "bet")) == [("bet", False), (None, False)]
    assert labels((1, "bet"), (2, "call")) == [(None, False), (None, False)]
    assert labels((1, "bet"), (2, "timeout")) == [(None, False), ("fold", True)]

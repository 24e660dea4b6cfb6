import pytest

from games.rules.record import replay

SEATS = [{"seat": 1, "stack": 5000}, {"seat": 2, "stack": 5000}]
POKER = {"game": "as-nas", "seats": SEATS, "button": 2, "deck": "Qs Js Qh Jh Qd Jd Ts As Th Ah"}
STUD = {"game": "asian-stud", "seats": SEATS[:1], "deck": "Kc 2h Qd 3h Js 5h 4c 7h 5c 7d"}
ANTE = {"seat": 1, "action": "ante", "amount": 500}
BET = {"seat": 1, "action": "bet", "amount": 100}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([], "must be an object"),
        ({"seats": SEATS}, "has no game"),
        (POKER | {"game": "bridge"}, "game must be one of"),
        (POKER | {"terms": {"antes": 1}}, 'no term "antes"'),
        (POKER | {"terms": {"ante": 0}}, "ante must be from 1"),
        (POKER | {"terms": {"ante": True}}, "whole number, not true"),
        (POKER | {"terms": {"ante": 1.5}}, "whole number, not 1.5"),
        (POKER | {"terms": {"max_bet": 10**12 + 1}}, "max_bet must be from"),
        (POKER | {"terms": {"min_bet": 300}}, "min_bet (300) is above max_bet (200)"),
        (POKER | {"terms": {"commission_bps": 1001}}, "from 0 to 1000"),
        (POKER | {"terms": {"ante": 5001}}, "seat 1 cannot play"),
        (POKER | {"game": "baseball", "terms": {"cards": 6}}, "must be 5 or 7"),
        (POKER | {"button": 3}, "button must be one of the seats"),
        (POKER | {"seats": SEATS[:1] * 2}, "listed twice"),
        (POKER | {"seats": SEATS[1:]}, "takes 2 to 8 players"),
        (POKER | {"deck": "As As"}, "As 2 times"),
        (POKER | {"deck": "9s"}, "As Nas does not use"),
        (POKER | {"deck": "As 1x"}, '"1x", which is not a card'),
        (POKER | {"deck": "As Ks"}, "runs out after 2 cards"),
        (POKER | {"moves": {}}, "moves must be a list"),
        (STUD | {"deck": "As", "moves": [ANTE]}, "runs out"),
        (STUD | {"terms": {"raise_odds": [1]}}, "list of 9"),
        (STUD | {"terms": {"bonus_pays": {"pair": 1}}}, 'unknown hand "pair"'),
    ],
)
def test_a_fault_in_the_record_is_named_without_a_move(record, cause):
    result = replay(record).result
    assert list(result) == ["error"]
    assert cause in result["error"]


@pytest.mark.parametrize(
    ("record", "moves", "cause"),
    [
        (POKER, [BET, {"seat": 2, "action": "check"}], "seat 2 owes 100 and cannot check"),
        (POKER, [BET | {"seat": 2}], "not asked to move; waiting for 1"),
        (POKER, [BET | {"seat": True}], "seat must be a whole number"),
        (POKER, [BET | {"amount": "100"}], "whole number"),
        (POKER, [BET | {"amount": None}], "amount is missing"),
        (POKER, [BET | {"action": ["bet"]}], "may fold or check or bet"),
        (POKER, ["check"], "must be an object"),
        (POKER, [BET, {"seat": 2, "action": "fold"}, BET], "already ended"),
        (STUD, [ANTE | {"bonus": 50}], "bonus must be from 100"),
        (STUD, [ANTE | {"amount": 2500, "bonus": 100}], "does not cover"),
        (STUD | {"terms": {"max_bonus": 0}}, [ANTE | {"bonus": 100}], "no bonus bet"),
        (STUD, [ANTE, {"seat": 1, "action": "raise", "three": "Kc Kc Qd"}], "cards of the hand"),
    ],
)
def test_an_illegal_move_is_named_with_its_number(record, moves, cause):
    result = replay(record | {"moves": moves}).result
    assert result["move"] == len(moves)
    assert cause in result["error"]


def test_fields_that_an_action_does_not_use_are_ignored():
    moves = [BET | {"bonus": "x", "three": 5}, {"seat": 2, "action": "call", "amount": -1}]
    result = replay(POKER | {"moves": moves, "note": "ignored too"}).result
    assert result["stacks"] == {"1": 5180, "2": 4800}


def test_when_all_pass_or_none_can_ante_nothing_is_dealt():
    poor = STUD | {"deck": "", "seats": [{"seat": 1, "stack": 999}]}
    passed = STUD | {"deck": "", "moves": [{"seat": 1, "action": "timeout"}]}
    assert replay(poor).result["stacks"] == {"1": 999}
    assert replay(passed).result["stacks"] == {"1": 5000}


def test_a_pay_table_in_the_terms_replaces_the_whole_table():
    two_pair = STUD | {"deck": "Kc 2h Kd 3h Js 5h Jc 7h 5c 7d"}
    moves = [ANTE | {"bonus": 100}, {"seat": 1, "action": "fold"}]
    assert replay(two_pair | {"moves": moves}).result["house"] == 0
    terms = {"bonus_pays": {"flush": 40}}
    assert replay(two_pair | {"moves": moves, "terms": terms}).result["house"] == 600

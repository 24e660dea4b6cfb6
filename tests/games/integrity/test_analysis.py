from random import Random

from games.integrity.analysis import add, findings, key_of, weigh
from games.rules.as_nas import AsNas


def gift(number, loser="ann", winner="bob"):
    """One bets $450, and folds to a raise of $1."""
    deck = AsNas().deck(2)
    Random(number).shuffle(deck)
    return {
        "id": number,
        "game": "as-nas",
        "terms": {"max_bet": 50_000},
        "seats": [
            {"seat": 1, "stack": 100_000, "name": loser},
            {"seat": 2, "stack": 100_000, "name": winner},
        ],
        "button": 2,
        "deck": " ".join(deck),
        "moves": [
            {"seat": 1, "action": "bet", "amount": 45_000},
            {"seat": 2, "action": "raise", "amount": 100},
            {"seat": 1, "action": "fold"},
        ],
    }


def test_gross_dumping_is_found_in_a_few_rounds():
    sums = {}
    for number in range(1, 6):
        evidence = weigh(gift(number))
        add(sums, evidence)
    (found,) = findings(sums, evidence.keys, {key_of("bob", "ann")})
    assert (found.kind, found.players, found.linked) == ("dumping", ("ann", "bob"), True)
    assert found.flows == [{"from": "ann", "to": "bob", "amount": 5 * 45_100}]

"""What the console warns of before it acts, the API returns in `warnings`."""

import pytest

from ledger.operators import setup
from tests.support.cast import Scene, key

pytestmark = pytest.mark.usefixtures("sqlite")


def codes(answer):
    assert answer.status_code in (200, 201, 202), answer.json()
    assert all(each["message"] for each in answer.json()["warnings"])
    return [each["code"] for each in answer.json()["warnings"]]


def test_a_table_whose_name_reads_like_anothers(api):
    made = [
        api("dealer", "POST tables/", {"name": name, "game": "holdem"})
        for name in ("Main", "ＭＡＩＮ")
    ]
    assert list(map(codes, made)) == [[], ["name_in_use"]]


def test_changing_another_dealers_table(api):
    scene = Scene()
    scene.act("take-over", by="supervisor")
    changed = api("dealer", f"PATCH tables/{scene.id}/", {"chat": False})
    assert (codes(changed), changed.json()["chat"]) == (["another_dealers_table"], False)


def test_terms_that_favour_players(api):
    generous = {"terms": {"commission_bps": 0}, "consent": True, "reason": "Promotion"}
    assert codes(api("supervisor", f"PATCH tables/{Scene().id}/", generous)) == ["player_advantage"]


@pytest.fixture
def operator():
    made = setup.add(None, "Acme", "http://127.0.0.1:9/wallet", ["http://localhost"], 1000)
    return f"operators/{made.id}"


@pytest.mark.parametrize(
    ("direction", "amount", "expected"),
    [
        ("to_operator", 999, []),
        ("to_operator", 1000, ["no_credit_left"]),
        ("from_operator", 1, ["house_owes_operator"]),
    ],
)
def test_what_a_settlement_leaves(api, operator, direction, amount, expected):
    body = {"direction": direction, "amount": amount, "reference": "Bank 1"}
    assert codes(api("manager", f"POST {operator}/settlements/", body, key())) == expected


@pytest.mark.parametrize(("limit", "expected"), [(1, []), (0, ["no_credit_left"])])
def test_a_limit_that_leaves_no_credit(api, operator, limit, expected):
    body = {"credit_limit": limit, "reason": "Late"}
    assert codes(api("manager", f"PUT {operator}/credit-limit/", body)) == expected

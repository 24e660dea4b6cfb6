"""A staff reset of an account with money in it needs a second person."""

import pytest

from ledger.cage.payments import cashier, withdrawals
from ledger.models import Authenticator, User
from tests.support.cast import FUNDS, PASSWORD, Scene, key, new_player, user
from tests.support.pages import agree, send, words

pytestmark = pytest.mark.usefixtures("sqlite")


def reset(api, name="player1", by="cashier", route="password"):
    return api(by, f"POST players/{user(name).pk}/{route}/", {"reason": "Forgot it"})


def approve(api, asked, by="supervisor"):
    return api(by, f"POST requests/reset/{asked.json()['id']}/decision/", {"approve": True})


@pytest.mark.parametrize(("funds", "status"), [(50_00, 200), (50_01, 202)])
def test_only_an_account_above_the_threshold_waits(api, funds, status):
    assert reset(api, new_player("ada", funds)).status_code == status


def test_money_that_is_set_aside_counts(api):
    withdrawals.ask(user("player1"), FUNDS, key())
    assert reset(api).status_code == 202


def test_nothing_changes_until_the_cashier_uses_the_approval_which_works_once(api):
    asked = reset(api)
    assert reset(api).json()["id"] == asked.json()["id"]
    assert "password" not in approve(api, asked).json()
    assert user("player1").check_password(PASSWORD)
    assert reset(api, by="manager").status_code == 202, "The approval is not theirs"
    password = reset(api).json()["password"]
    assert user("player1").check_password(password)
    assert reset(api).status_code == 202


def test_an_approval_lasts_a_day(api, clock):
    approve(api, reset(api))
    clock.jump(24 * 3600)
    assert reset(api).status_code == 202


def test_an_approval_does_not_reach_a_seated_player(api):
    approve(api, reset(api))
    Scene(players=["player1"])
    assert reset(api).json()["error"]["code"] == "player_seated"


def test_an_authenticator_is_turned_off_by_the_approval_and_chips_on_tables_count(api):
    Scene(players=[new_player("ada", 100_00)], stack=100_00)
    Authenticator.objects.create(user=user("ada"), name="authenticator")
    User.objects.filter(username="ada").update(uses_authenticator=True)
    asked = reset(api, "ada", "supervisor", "authenticator/reset")
    assert (asked.status_code, user("ada").uses_authenticator) == (202, True)
    approve(api, asked, "supervisor2")
    assert (user("ada").uses_authenticator, Authenticator.objects.exists()) == (False, False)


def test_the_players_page_leads_the_cashier_through_it(signed_in):
    desk, address = signed_in("cashier"), f"/admin/players/{user('player1').pk}/"
    assert "It waits for a supervisor." in words(send(desk.get(address), "reset", reason="Forgot"))
    agree(send(signed_in("supervisor").get("/admin/queue/"), "reset", approve="1"))
    page = desk.get(address)
    assert "cashier can now reset it" in words(page)
    password = send(page, "reset", reason="Forgot").context["password"]
    assert user("player1").check_password(password)


def test_emptying_the_wallet_first_does_not_avoid_the_approval(api):
    cashier.withdraw(user("cashier"), user("player1"), FUNDS, key())
    assert reset(api).status_code == 202

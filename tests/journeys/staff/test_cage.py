"""A day at the cage, with the cashier's and the supervisor's pages left open."""

import pytest
from playwright.sync_api import expect

from ledger.controls import policy
from tests.support.browser import PHONE, confirm, panel, press
from tests.support.cast import user

pytestmark = pytest.mark.slow


def test_a_withdrawal_a_drop_and_a_short_drawer_each_pass_through_two_people(visit):
    policy.change(
        None, {"withdrawal_approval_above": 10_000, "cash_alert_above": 100_000}, "A test"
    )
    player, cashier, boss = visit("player1", PHONE), visit("cashier"), visit("manager")
    boss.goto("/admin/queue/")
    cashier.goto("/admin/drawer/")
    player.goto("/account/")
    player.get_by_label("Amount").fill("250")
    press(player, "Ask for a withdrawal")
    expect(player.locator("#withdrawals")).to_contain_text("Being checked")
    panel(cashier, "Fill or drop").get_by_label("Direction").select_option("drop")
    panel(cashier, "Fill or drop").get_by_label("Amount").fill("500")
    press(cashier, "Ask a second person")
    expect(boss.locator("#queue")).to_contain_text("drop of $500.00 from the drawer of cashier")

    press(boss, "Approve")
    confirm(boss, "withdrawal of $250.00 for player1")
    press(boss, "Confirm")
    confirm(boss, "drop of $500.00")
    expect(cashier.locator("#at-the-cage")).to_contain_text("manager approved it")
    press(cashier, "Pay out")
    confirm(cashier, "$250.00")
    expect(cashier.locator(".receipt")).to_contain_text("Cash")

    cashier.goto("/admin/drawer/")
    cashier.get_by_label("Cash in the drawer").fill("2240")
    press(cashier, "Give the count")
    confirm(cashier, "$2,240.00")
    cashier.get_by_label("What explains it").fill("Wrong change")
    press(cashier, "Give the note")
    boss.get_by_role("link", name="The variance of").click()
    expect(boss.locator(".figures")).to_contain_text("$2,250.00")
    press(boss, "Post the variance")
    confirm(boss, "$10.00")
    expect(boss.locator("h1")).to_contain_text("closed")

    boss.goto(f"/admin/players/{user('player1').pk}/")
    panel(boss, "Hold on funds").get_by_label("Why").fill("Chip dumping")
    press(boss, "Hold the funds")
    expect(player.locator("#news")).to_contain_text("Ask a supervisor")

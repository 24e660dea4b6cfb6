"""The console's menu and search box, on a phone and on a page left open."""

import pytest
from playwright.sync_api import expect

from ledger.controls import oversight
from tests.support.browser import PHONE, follow, panel, press, search
from tests.support.cast import FUNDS, wallet


@pytest.mark.slow
def test_a_manager_on_a_phone_sees_what_waits_and_keeps_a_deposit_typed_offline(
    visit, console_errors
):
    page = visit("manager", size=PHONE)
    page.clock.install()
    page.reload()
    oversight.alert("cash", "test", "Look at this")
    page.clock.fast_forward(10_000)
    expect(page.locator("#menu-button")).to_have_text("Menu 1")
    press(page, "Menu")
    follow(page, "Queue")
    expect(page.get_by_text("Look at this")).to_be_visible()
    expect(page.locator("#menu")).to_be_hidden()

    search(page, "PLAYER2")
    deposit = panel(page, "Deposit")
    deposit.get_by_label("Amount").fill("25")
    deposit.get_by_label("Method").select_option("card")
    page.context.set_offline(True)
    press(page, "Take the deposit")
    expect(deposit.get_by_role("alert")).to_contain_text("nothing was sent")
    page.context.set_offline(False)
    with page.expect_navigation():
        press(page, "Take the deposit")
    assert wallet("player2") == FUNDS + 25_00
    console_errors.clear()  # The browser logs the request that failed.

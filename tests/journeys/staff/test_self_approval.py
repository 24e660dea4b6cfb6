"""A house's only supervisor approves their own request in the console."""

import pytest
from playwright.sync_api import expect

from tests.ledger.users.test_self_approval import owner  # noqa: F401
from tests.support.browser import PHONE, confirm, press
from tests.support.cast import PASSWORD

pytestmark = pytest.mark.slow


def test_the_code_is_asked_for_after_the_question(owner, visit):  # noqa: F811
    owner.asks()
    boss = visit(None, PHONE)
    boss.get_by_label("Name").fill("manager")
    boss.get_by_label("Password").fill(PASSWORD)
    press(boss, "Sign in")
    boss.get_by_label("Code", exact=True).fill(owner.code())
    with boss.expect_navigation():
        boss.keyboard.press("Enter")
    boss.goto("/admin/queue/")
    press(boss, "Approve")
    boss.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(boss.get_by_label("Code from your authenticator")).to_be_focused()
    boss.keyboard.type(owner.code())
    confirm(boss, "yourself")
    expect(boss.locator("main")).to_contain_text("You approved the adjustment")

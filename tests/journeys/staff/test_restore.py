from uuid import uuid4

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, press
from tests.support.cast import FUNDS, Scene, wallet
from tests.support.operators import Partner
from tests.support.servers import wait_for
from tests.support.wallets import Wallet


@pytest.fixture
def restored(sqlite):
    """The backup held a seat of Ada's, which was cashed out after it."""
    with Wallet() as theirs:
        Partner("Acme", theirs).launch().sit(Scene())
        theirs.balances["u-1"] += 10_000
        call_command("finish_restore")
        yield theirs


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
@pytest.mark.slow
def test_a_supervisor_reconciles_a_restore_from_the_queue(restored, visit, size):
    page = visit("supervisor", size)
    page.goto("/admin/queue/")
    page.locator("#queue").get_by_role("link", name="Backups").first.click()

    page.get_by_label("Receipt number").fill("5")
    page.get_by_label("Kind").select_option("Withdrawal")
    page.get_by_label("Player", exact=True).fill("PLAYER1")
    page.get_by_label("Amount").fill("$250")
    page.get_by_label("Cashier").select_option("cashier")
    press(page, "Enter the receipt")
    expect(page.get_by_text("these are not entered: 4.")).to_be_visible()

    # Far larger than any other request may be.
    rows = [f"{uuid4()},balance,u-1,"] * 5_000 + [f"{uuid4()},credit,u-1,9000"]
    record = "\n".join(["id,type,player,amount", *rows]).encode()
    file = {"name": "calls.csv", "mimeType": "text/csv", "buffer": record}
    page.get_by_label("The operator's record").set_input_files(file)
    press(page, "Enter the record")
    expect(page.get_by_text("Lost: 1.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]

    for question in ("Not entered: receipt 4.", "credit $10.00"):
        press(page, "Confirm")
        expect(page.locator("#question")).to_contain_text(question)
        page.locator("#question").get_by_role("button", name="Confirm").click()
        expect(page.get_by_text("You reconciled")).to_be_visible()
    assert wallet("player1") == FUNDS - 25_000
    wait_for(lambda: restored.balances["u-1"] == FUNDS + 1_000, "the credit for what was left")

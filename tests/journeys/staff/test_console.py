"""Two members of staff at once."""

import re

import pytest
from playwright.sync_api import expect

from games.models import Round, Table, VoidRequest
from games.tables.staff import voids
from ledger.cage.corrections import adjustments
from ledger.controls import approvals, holds
from tests.support.browser import PHONE, button, confirm, follow, panel, press, search
from tests.support.cast import FUNDS, Scene, key, user, wallet


@pytest.mark.slow
def test_the_queue_stays_true_and_moves_nothing_under_the_pointer(visit):
    def ask(name, amount):
        adjustments.ask(user("cashier"), user(name), amount, "Goodwill", key())

    ask("player1", 7500)
    ask("player2", 900_000)
    slow, quick, cashier = visit("supervisor"), visit("supervisor2"), visit("cashier")
    search(cashier, "player1")
    panel(cashier, "Deposit").get_by_label("Amount").fill("12")
    expect(cashier.locator("#standing")).to_contain_text("+$75.00 is pending")
    for page in (slow, quick):
        follow(page, "Queue")
    large = slow.locator("section", has_text="$9,000.00")
    large.get_by_label("Reason").fill("Half typed")
    place, under = large.bounding_box(), button(slow, "Approve").bounding_box()

    press(quick, "Approve")
    confirm(quick, "Approve the adjustment of +$75.00 for player1?")
    expect(quick.get_by_role("status")).to_contain_text("approved the adjustment of +$75.00")
    voids.ask(
        user("dealer"),
        Scene(players=["player3"], bet_seconds=600).act("deal")["round"]["id"],
        "Odd",
    )
    expect(slow.locator("#queue")).to_contain_text("No longer waiting")
    expect(slow.locator("#queue > :last-child")).to_contain_text("round 1 at Test")
    assert large.bounding_box() == place
    expect(large.get_by_label("Reason")).to_be_focused()
    slow.mouse.click(under["x"] + 9, under["y"] + 9)
    large.get_by_role("button", name="Approve").click()
    expect(slow.get_by_role("dialog")).to_contain_text("+$9,000.00 for player2")
    press(slow, "Cancel")
    expect(large.get_by_label("Reason")).to_have_value("Half typed")
    assert (wallet("player1"), wallet("player2")) == (FUNDS + 7500, FUNDS)
    expect(cashier.locator("#balance")).to_have_text("$1,075.00")
    expect(cashier.locator("#standing")).not_to_contain_text("pending")
    expect(panel(cashier, "Deposit").get_by_label("Amount")).to_have_value("12")


@pytest.mark.slow
def test_the_floor_stays_true_or_says_that_it_is_not_up_to_date(visit):
    slow, quick = visit("supervisor"), visit("supervisor2")
    for page in (slow, quick):
        follow(page, "Floor")
    slow.get_by_label("Reason").fill("Half typed")
    quick.get_by_label("Reason").fill("Fire drill")
    press(quick, "Stop all gaming")
    expect(slow.locator("#floor")).to_contain_text("stopped, by supervisor2")
    expect(button(slow, "Stop all gaming")).to_have_count(0)
    expect(slow.get_by_label("Reason")).to_have_value("")

    expect(slow.locator("#floor")).to_contain_text("Alive")
    slow.route("**/floor/", lambda route: route.fulfill(body="<p>A proxy's page"))
    expect(slow.get_by_role("alert")).to_contain_text("Not up to date since")
    expect(slow.locator("#floor")).not_to_contain_text("Alive")
    slow.unroute("**/floor/")
    expect(slow.locator("#floor")).to_contain_text("Alive")
    expect(slow.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_two_dealers_and_a_supervisor_share_a_table(visit, console_errors):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=300)
    dealer, supervisor = visit("dealer"), visit("supervisor")
    follow(supervisor, "Tables")
    for page in (dealer, supervisor):
        follow(page, "Run: Test")
    press(dealer, "Sit a player out")
    scene.leave("player1")
    scene.sit("player3", seat=1)
    dealer.get_by_role("dialog").get_by_role("button", name="Sit a player out").click()
    expect(dealer.get_by_role("dialog")).to_contain_text("player1 no longer sits there")
    assert "409" in console_errors.pop()
    press(dealer, "Cancel")

    press(supervisor, "Reassign")
    supervisor.get_by_label("To", exact=True).select_option("dealer2")
    confirm(supervisor, "Reassign")
    expect(dealer.locator("#limits")).to_contain_text("Dealer: dealer2")
    press(dealer, "Deal")
    confirm(dealer, "dealer2 deals Test")
    expect(dealer.locator("#limits")).to_contain_text("Dealer: dealer.")
    assert not Round.objects.exists()
    press(dealer, "Deal")
    press(dealer, "Close after this round")
    confirm(dealer, "Close after this round")
    press(dealer, "Keep the table open")
    expect(dealer.locator("#notices")).to_be_empty()

    pause = button(dealer, "Pause").bounding_box()
    press(supervisor, "Ask for a void")
    supervisor.get_by_label("Reason").fill("Exposed card")
    confirm(supervisor, "Round 1 at Test")
    holds.suspend(user("supervisor"), user("player2"), "Enquiry")
    expect(dealer.locator("#notices")).to_contain_text("supervisor asked for the void of round 1")
    expect(dealer.locator("#notices")).to_contain_text(
        "player2 leaves when this round ends: suspended"
    )
    assert button(dealer, "Pause").bounding_box() == pause
    approvals.decide(VoidRequest, user("supervisor2"), 1, approve=False)
    expect(dealer.locator("#notices")).not_to_contain_text("must now approve")

    scene.move(scene.on_turn()[0], "bet", amount=100)
    scene.move(scene.on_turn()[0], "fold")
    supervisor.goto("/rounds/1/")
    expect(supervisor.locator("#felt .card")).to_have_count(10)
    expect(supervisor.locator("#felt .card.back")).to_have_count(0)
    expect(supervisor.locator("#step-time")).to_contain_text("UTC")
    expect(supervisor.locator("#verdict")).not_to_contain_text(re.compile("Checking|failed"))


@pytest.mark.slow
def test_a_forms_error_is_scrolled_into_view(visit):
    dealer = visit("dealer", PHONE)
    follow(dealer, "New As Nas table")
    dealer.get_by_label("Name").fill("Once")
    dealer.get_by_label("Commission (%)").fill("500")
    press(dealer, "Create the table")
    expect(dealer.locator(".errorlist")).to_be_in_viewport()


def test_going_back_and_sending_a_form_again_creates_no_second_table(visit):
    dealer = visit("dealer", PHONE)
    follow(dealer, "New As Nas table")
    for _ in range(2):
        dealer.get_by_label("Name").fill("Once")
        with dealer.expect_navigation():
            press(dealer, "Create the table")
        if "/new/" not in dealer.url:
            dealer.go_back()
    expect(dealer.get_by_role("alert")).to_contain_text("Once has already been created")
    assert Table.objects.count() == 1


@pytest.mark.slow
def test_typed_days_apply_to_a_download_and_outlast_a_filter(visit):
    for page, link in ((visit("player1"), "Statement"), (visit("auditor"), "Entries")):
        follow(page, link)
        page.get_by_label("To", exact=True).fill("2020-01-01")
        with page.expect_download() as download:
            follow(page, "Download CSV")
        assert "eposit" not in download.value.path().read_text()
    follow(page, "Deposit")
    expect(page.get_by_label("To", exact=True)).to_have_value("2020-01-01")


@pytest.mark.slow
def test_a_receipt_prints_and_a_printed_statement_is_in_black(visit):
    page = visit("auditor")
    page.goto("/admin/receipts/1/")
    page.evaluate("() => { window.print = () => document.title = 'printed'; }")
    press(page, "Print")
    expect(page).to_have_title("printed")
    page.goto(f"/admin/players/{user('player1').pk}/statement/")
    page.emulate_media(media="print")
    inks = "cells => [...new Set(cells.map((cell) => getComputedStyle(cell).color))]"
    assert page.locator("main :is(td, dd, dt, span, p):visible").evaluate_all(inks) == [
        "rgb(0, 0, 0)"
    ]

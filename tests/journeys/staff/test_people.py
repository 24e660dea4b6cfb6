"""A day's work for each role, and every page under axe-core."""

import zipfile
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone
from playwright.sync_api import expect

from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.models import Seat, Table
from games.tables import history
from games.tables.players import seats
from games.tables.staff import dealer_actions, voids
from ledger.cage.corrections import adjustments
from ledger.controls import holds
from ledger.core.refusals import Refusal
from ledger.models import User
from ledger.users import limits
from tests.games.audit.conftest import a_days_work
from tests.support.browser import (
    PHONE,
    button,
    confirm,
    follow,
    panel,
    press,
    search,
    without_a_socket,
)
from tests.support.cast import PASSWORD, Scene, key, user


def test_a_newcomer_signs_up_is_funded_plays_and_reads_it_all_back(visit):
    player = visit(None, PHONE)
    follow(player, "Open an account")
    for label, text in (("Name", "newcomer"), ("Password", PASSWORD), ("Password again", PASSWORD)):
        player.get_by_label(label, exact=True).fill(text)
    press(player, "Open my account")
    follow(player, "Limits")
    player.get_by_label("Amount").fill("$2,000")
    press(player, "Set the limit")
    expect(player.locator("main")).to_contain_text("Deposit limit: $2,000.00 a day.")

    cashier = visit("cashier")
    search(cashier, "newcomer")
    for typed, shown in (
        ("1.005", "2 decimal places"),
        ("3000", "leaves room"),
        ("1,000.50", "Receipt 4"),
    ):
        panel(cashier, "Deposit").get_by_label("Amount").fill(typed)
        press(cashier, "Take the deposit")
        expect(cashier.locator("main")).to_contain_text(shown)
    cashier.reload()

    scene = Scene("as-nas", ["player1"], decide_seconds=300)
    follow(player, "Lobby")
    expect(player.locator("#balance")).to_have_text("$1,000.50")
    follow(player, "Play: Test")
    press(player, "Sit here, seat 5")
    press(player, "Sit down")
    expect(player.locator(".seat.b.mine")).to_have_attribute("data-seat", "5")
    Seat.objects.update(joined_at=timezone.now() - timedelta(minutes=61))
    scene.play()
    expect(player.get_by_role("dialog")).to_contain_text("You have been playing for 61 minutes.")
    player.get_by_role("dialog").get_by_role("button", name="Leave the table").click()
    expect(button(player, "Take a seat")).to_be_visible()

    player.goto("/rounds/")
    follow(player, "Round 1")
    expect(player.locator("#sum")).to_contain_text("Your result")
    expect(player.locator(".card.back")).to_have_count(0)
    press(player, "Step back")
    expect(player.locator(".card.back")).to_have_count(5)
    player.get_by_label("Reason").fill("Was that right?")
    press(player, "Dispute this round")
    expect(player.locator("main")).to_contain_text("Waiting for a supervisor.")
    follow(player, "Statement")
    with player.expect_download() as download:
        follow(player, "Download CSV")
    assert "deposit,1000.50" in download.value.path().read_text()


@pytest.mark.slow
def test_a_reminder_is_asked_for_only_when_it_could_be_due(visit):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=300)
    page, asked = visit("player1"), []
    without_a_socket(page)
    page.on("request", lambda request: request.url.endswith("/sitting/") and asked.append(request))
    page.goto(f"/tables/{scene.id}/")

    def play_after(minutes):
        Seat.objects.update(joined_at=timezone.now() - timedelta(minutes=minutes))
        with page.expect_response(f"**/rounds/{scene.play()['id']}/proof/"):
            pass

    with page.expect_response("**/sitting/") as first:
        play_after(57)
    first.value.finished()
    play_after(58)
    assert len(asked) == 1
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 120_000; }")
    play_after(60)
    expect(page.get_by_role("dialog")).to_contain_text("You have been playing for 60 minutes.")
    assert scene.view("player1")["you"]["sitting_out"]  # So no ante is taken meanwhile.
    with page.expect_response("**/sit-out/"):
        press(page, "Play on")
    assert not scene.view("player1")["you"]["sitting_out"]


@pytest.mark.slow
def test_a_player_who_is_suspended_in_mid_round_is_told_why_and_offered_no_seat(visit):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=300)
    scene.act("deal")
    page = visit("player1")
    page.goto(f"/tables/{scene.id}/")
    holds.suspend(user("supervisor"), user("player1"), "Enquiry")
    expect(page.locator("#dock")).to_contain_text("is suspended. You leave when this round ends.")
    with pytest.raises(Refusal, match="suspended"):
        seats.set_sitting_out(scene.id, user("player1"), False)
    scene.finish()
    expect(page.locator("#dock")).to_contain_text("Your result")
    for _ in range(2):
        expect(page.locator("#dock")).to_contain_text("This account is suspended.")
        expect(button(page, "Take a seat")).to_have_count(0)
        page.reload()


@pytest.mark.slow
def test_a_dealer_calls_for_a_void_a_supervisor_approves_and_an_auditor_checks(visit, tmp_path):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=300)
    dealer, supervisor = visit("dealer2"), visit("supervisor")
    follow(dealer, "Run: Test")
    press(dealer, "Take over")
    expect(dealer.locator("#limits")).to_contain_text("Dealer: dealer2")
    press(dealer, "Deal")
    press(dealer, "Pause")
    expect(dealer.locator("#status")).to_have_text("paused")
    for letter, words, answer in (
        ("c", "A dropped card", "has been called"),
        ("v", "Misdeal", "must now approve"),
    ):
        dealer.keyboard.press(letter)
        dealer.keyboard.type(f"{words}\n")
        expect(dealer.locator("#notices")).to_contain_text(answer)
        expect(dealer.get_by_role("dialog")).to_be_hidden()

    follow(supervisor, "Floor")
    expect(supervisor.locator("#floor")).to_contain_text("Alive")
    expect(supervisor.get_by_role("row", name="Test")).to_contain_text("$200.00")
    follow(supervisor, "2 waiting")
    press(supervisor, "Approve")
    confirm(supervisor, "the void of round 1 at Test")
    expect(dealer.locator(".middle")).to_contain_text("The round was void")
    assert scene.stacks() == {"player1": 10_000, "player2": 10_000}
    follow(supervisor, "Floor")
    supervisor.get_by_label("Reason").fill("Fire drill")
    press(supervisor, "Stop all gaming")
    expect(dealer.locator("#notices")).to_contain_text("stopped all gaming")
    press(dealer, "Menu")
    follow(dealer, "Dealer report")
    expect(dealer.locator("main")).to_contain_text("Agrees")

    auditor = visit("auditor")
    follow(auditor, "Exports")
    press(auditor, "Build the pack")
    with auditor.expect_download() as download:
        follow(auditor, "Download")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "pack")
    assert check_pack(Pack(tmp_path / "pack")).rounds == 1


PAGES = {
    None: "sign-in/ sign-up/ api/v1/docs/",
    "player1": ". tables/1/ tables/2/ tables/3/ tables/1/rules/ tables/2/rules/ rounds/ rounds/2/"
    " account/ account/password/ account/statement/ account/limits/",
    "manager": "admin/ admin/tables/ admin/tables/3/ admin/tables/1/settings/ admin/shift/"
    " admin/floor/ admin/queue/ admin/players/ admin/players/new/ admin/players/8/"
    " admin/receipts/ admin/receipts/1/ admin/adjustments/ admin/rounds/ admin/accounts/"
    " admin/entries/ admin/log/ admin/reports/ admin/reports/return/ admin/exports/"
    " admin/exports/account-codes/ admin/wagers/ admin/players/8/statement/"
    " admin/staff/ admin/staff/1/ sign-in/code/",
}


@pytest.mark.slow
def test_axe_finds_nothing_serious_and_no_page_is_wider_than_a_phone(visit):
    live = a_days_work()
    live.act("add-time")
    voids.ask(user("dealer"), live.round["id"], "Unsure")
    history.dispute(user("player1"), 2, "Unsure")
    adjustments.ask(user("cashier"), user("player1"), 9000, "Goodwill", key())
    limits.set_limit(user("player1"), "deposit", "day", 100)
    Table.objects.update(bet_seconds=600)
    dealer_actions.act(1, "deal", dealer_actions.ActionRequest(user("dealer")))
    pages = {name: visit(name, PHONE) for name in PAGES}
    User.objects.filter(username="player1").update(username="W" * 30)
    axe, faults = Axe(), []
    for name, page in pages.items():
        for path in PAGES[name].split():
            assert page.goto(f"/{path}").ok
            if page.locator("#felt, #swagger-ui").count():
                page.wait_for_selector("#felt[data-version], .opblock")
            found = axe.run(page).response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            faults += [(path, each["id"], each["nodes"][0]["html"]) for each in serious]
            if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
                faults.append((path, "too wide"))
    assert faults == []

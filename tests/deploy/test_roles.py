"""A journey for each role in Chromium, on one stack of the production shape, with codes on."""

import shutil
import signal
import zipfile
from base64 import b32decode

import pytest
from django_otp.oath import totp
from playwright.sync_api import expect

from ..conftest import need
from ..support import browser
from ..support.browser import button, confirm, follow, panel, press
from . import stack

PASSWORD = "correct horse battery"


@pytest.fixture
def house(postgres_server, installed, tmp_path):
    for program in ("redis-server", "openssl", stack.NGINX or "nginx"):
        need(program, shutil.which(program))
    with stack.running(tmp_path, postgres_server.create("staffed"), installed) as running:
        yield running


@pytest.fixture
def chromium():
    need("Chromium", browser.chromium_path())
    with browser.chromium() as running:
        yield running


@pytest.fixture
def arrive(chromium, house):
    """Signs in for the first time: sets up an authenticator, and changes a temporary password."""

    def page_of(name, password, *, staff=True):
        page = browser.sign_in(chromium, house.url, None, "", ignore_https_errors=True)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        press(page, "Sign in")
        if staff:
            secret = b32decode(page.locator(".secret").inner_text())
            page.get_by_label("Code", exact=True).fill(f"{totp(secret):06}")
            with page.expect_navigation():
                page.keyboard.press("Enter")
        if password != PASSWORD:
            page.get_by_label("Present password").fill(password)
            for label in ("New password", "New password again"):
                page.get_by_label(label, exact=True).fill(PASSWORD)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        return page

    return page_of


@pytest.mark.slow
def test_each_role_does_its_days_work(house, arrive, tmp_path):
    house.casino("create_staff", "boss", input=PASSWORD)
    manager = arrive("boss", PASSWORD)
    supervisor, cashier, auditor = (
        arrive(role, hire(manager, role)) for role in ("supervisor", "cashier", "auditor")
    )
    manager.context.close()
    house.casino("confirm_staff", "supervisor", "--reason", "The owner hired them")
    dealer = arrive("dealer", hire(supervisor, "dealer"))
    player = arrive("ada", open_and_fund(cashier), staff=False)
    deal_a_round(dealer, player)
    correct_it(cashier, supervisor)
    disable_the_dealer(supervisor, dealer)
    audit(auditor, house, tmp_path / "pack")
    lose_the_servers(supervisor, house)


def hire(page, role):
    follow(page, "Staff")
    page.get_by_label("Name").fill(role)
    page.get_by_label(role.capitalize()).check()
    press(page, "Add")
    return page.locator(".secret").inner_text()


def open_and_fund(cashier):
    follow(cashier, "My drawer")
    panel(cashier, "Open").get_by_label("Float").fill("200")
    press(cashier, "Open the drawer")
    confirm(cashier, "$200.00")
    expect(cashier.locator("main")).to_contain_text("a float of $200.00")
    follow(cashier, "Home")
    follow(cashier, "Open an account")
    cashier.get_by_label("Name").fill("ada")
    press(cashier, "Open it")
    password = cashier.locator(".secret").inner_text()
    follow(cashier, "Go to ada")
    follow(cashier, "Identity, exclusions and notes")
    details = {"Legal name": "Ada King", "Date of birth": "1980-01-01", "Document number": "X12345"}
    for label, text in details.items():
        cashier.get_by_label(label).fill(text)
    press(cashier, "Record the identity")
    follow(cashier, "ada")
    panel(cashier, "Deposit").get_by_label("Amount").fill("500")
    press(cashier, "Take the deposit")
    follow(cashier, "Back to ada")
    return password


def deal_a_round(dealer, player):
    follow(dealer, "New Asian Stud table")
    for label, text in (("Name", "Jade"), ("Seconds to ante", "600"), ("Seconds to decide", "3")):
        dealer.get_by_label(label).fill(text)
    dealer.get_by_label("Pace").select_option("dealer")
    press(dealer, "Create the table")
    press(dealer, "Open the table")
    expect(dealer.locator("#status")).to_have_text("open")
    browser.take_seat(player, 1, "100")
    press(dealer, "Deal")
    press(player, "Ante $")
    expect(button(dealer, "No more bets")).to_be_hidden()
    expect(button(dealer, "Deal")).to_be_enabled()  # The worker has timed the player out.
    player.context.close()


def correct_it(cashier, supervisor):
    expect(cashier.locator("#on-tables")).to_have_text("$95.00")
    form = panel(cashier, "Adjustment")
    for label, text in (("Amount", "75"), ("Reason", "A slow line"), ("Round", "1")):
        form.get_by_label(label).fill(text)
    follow(supervisor, "Queue")
    press(cashier, "Ask for the adjustment")
    press(supervisor, "Approve")
    confirm(supervisor, "+$75.00 for ada")
    expect(cashier.locator("#balance")).to_have_text("$475.00")
    cashier.context.close()


def disable_the_dealer(supervisor, dealer):
    follow(supervisor, "Staff")
    follow(supervisor, "dealer")
    supervisor.get_by_label("May sign in").uncheck()
    supervisor.get_by_label("Reason").fill("Left")
    press(supervisor, "Save")
    confirm(supervisor, "Leave Jade with no successor")
    expect(button(dealer, "Sign in")).to_be_visible()
    follow(supervisor, "Queue")
    supervisor.get_by_label("Successor").select_option("supervisor")
    press(supervisor, "Reassign")
    expect(supervisor.locator("main")).to_contain_text("You gave Jade to supervisor")


def audit(auditor, house, folder):
    follow(auditor, "Wagers")
    auditor.locator("main").get_by_role("searchbox").fill("ada jade dealer")
    with auditor.expect_download() as download:
        follow(auditor, "Download CSV")
    assert ",ada,Jade,Folded,5.00," in download.value.path().read_text()
    follow(auditor, "1")
    expect(auditor.locator("#step-time")).to_contain_text("UTC")
    follow(auditor, "Staff log")
    expect(auditor.get_by_role("row", name="View hands")).to_contain_text("Jade (round:1)")
    follow(auditor, "Exports")
    press(auditor, "Build the pack")
    with auditor.expect_download() as download:
        follow(auditor, "Download")
    zipfile.ZipFile(download.value.path()).extractall(folder)
    assert "is sound" in house.casino("verify_ledger", "--pack", folder)


def lose_the_servers(supervisor, house):
    follow(supervisor, "Floor")
    expect(supervisor.locator("#floor")).to_contain_text("Alive")
    for name, process in house.processes.items():
        if name.startswith("web"):
            process.stop(signal.SIGTERM)
    expect(supervisor.get_by_role("alert")).to_contain_text("Not up to date")
    expect(supervisor.locator("#floor")).to_contain_text("Unknown")

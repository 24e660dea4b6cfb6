"""A supervisor runs a tournament from the console."""

import pytest
from playwright.sync_api import expect

from games.models import Tournament
from games.tournaments import entries
from ledger.controls import approvals
from tests.support.browser import PHONE, follow, press
from tests.support.cast import FUNDS, user, wallet


@pytest.mark.slow
def test_a_supervisor_creates_one_on_a_phone_and_sees_it_cancelled(visit, house):
    page = visit("supervisor", size=PHONE)
    page.goto(f"{house.url}/admin/tournaments/")
    follow(page, "New tournament")
    page.get_by_label("Name", exact=True).fill("Friday")
    page.get_by_label("Buy-in").fill("10")
    press(page, "Create the tournament")
    expect(page.locator("h1")).to_have_text("Friday Registering")
    entries.register(Tournament.objects.get().pk, user("player1"))
    page.get_by_label("Reason, which the players will see").fill("A storm")
    press(page, "Ask to cancel")
    expect(page.get_by_text("it pays: player1 $10.50.")).to_be_visible()
    [request] = approvals.all_waiting()
    approvals.decide(type(request), user("supervisor2"), request.pk, True)
    expect(page.locator("h1")).to_have_text("Friday Cancelled", timeout=15_000)
    assert wallet("player1") == FUNDS

"""A copy of the project with one more file and registry line plays a new game in the browser."""

import sys

import pytest
from playwright.sync_api import expect

from games.rules.registry import GAMES
from tests.release import high_low
from tests.support import servers
from tests.support.browser import PHONE, button, press
from tests.support.cast import Scene
from tests.support.game_packages import checkout_with_high_low


@pytest.fixture
def house(sqlite, house_env, tmp_path, monkeypatch):
    project = checkout_with_high_low(tmp_path)
    monkeypatch.setitem(GAMES, "high-low", high_low.HighLow)
    serve = sys.executable, project / "manage.py", "serve"
    with servers.Web(house_env(sqlite), tmp_path / "log", serve) as web:
        yield web


@pytest.mark.slow
def test_a_new_game_needs_no_script(visit):
    scene = Scene("high-low", ["player1"])
    page = visit("player1", PHONE)
    page.goto(f"/tables/{scene.id}/")
    scene.act("deal")
    expect(page.locator(".drop-box")).to_be_hidden()  # The game has no commission.
    page.get_by_label("Pair", exact=True).fill("9")
    expect(page.locator(".problem")).to_have_text("The pair bet runs from $1.00 to $5.00.")
    page.get_by_label("Pair", exact=True).fill("2")
    press(page, "Blind $1.00 + $2.00")
    expect(page.get_by_role("group", name="The board").get_by_role("img")).to_have_count(1)
    expect(page.get_by_text("Is your card higher or lower")).to_be_visible()
    page.get_by_label("Low", exact=True).check()
    button(page, "Guess").click()
    expect(page.locator(".sum")).to_contain_text("Pair ")
    expect(page.locator("#commentary")).to_contain_text("player1 puts up a blind of $1.00.")
    expect(page.locator("#seal")).to_have_text("✓ Deal checked")
    assert scene.view("player1")["you"]["side"] == "low"

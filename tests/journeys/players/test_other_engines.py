"""A round in Firefox and in WebKit, with a real pointer and with motion."""

import os
import shutil

import pytest

from tests.conftest import need
from tests.support import servers, webdriver
from tests.support.cast import PASSWORD, Scene

SLOW = {"bet_seconds": 300, "decide_seconds": 300}
SIGN_IN = """
    const password = document.querySelector("[type=password]"), { form } = password;
    [form.elements.username.value, password.value] = arguments;
    form.requestSubmit();
"""
NOTE_ERRORS = """
    const errors = (document.body.dataset.errors = "", document.body.dataset);
    for (const kind of ["error", "unhandledrejection"])
        addEventListener(kind, (event) => (errors.errors += event.message ?? event.reason));
"""


@pytest.mark.slow
@pytest.mark.parametrize("engine", webdriver.PROGRAMS)
def test_a_round_of_each_kind_is_played_and_its_deal_checked(house, tmp_path, engine):
    for program in webdriver.PROGRAMS[engine]:
        need(program, shutil.which(program))
    house_game, poker = Scene(**SLOW), Scene("holdem", ["player1", "player2"], **SLOW)
    with getattr(webdriver, engine)(tmp_path) as page:

        def open_table(scene):
            page.goto(url := f"{house.url}/tables/{scene.id}/")
            # WebKit's driver can answer while the previous page is still shown.
            servers.wait_for(lambda: page.run("return location.href") == url, "the table's page")
            page.run(NOTE_ERRORS)

        def ending(moment):
            checked = page.read("#seal")
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(f"{folder}/{engine}-{moment}.png")
            return checked, page.run("return document.body.dataset.errors")

        page.goto(f"{house.url}/sign-in/")
        page.run(SIGN_IN, "player1", PASSWORD)
        page.read(".signed-in")
        open_table(house_game)
        page.press("Take a seat")
        page.press("Sit down")
        page.read(".mine .stack-size")
        house_game.act("deal")
        page.press("", "button[data-stake=bonus]")
        page.press("Ante $5.00 + $5.00", ".moves button")
        page.press("Raise", ".moves button")
        assert ending("house") == ("✓ Deal checked", "")

        open_table(poker)
        servers.wait_for(lambda: poker.view("player1")["you"]["cut"], "the cut")
        poker.act("deal")
        if poker.on_turn() == ["player2"]:
            poker.move("player2", "call")
        page.press("All-in", ".sizes button")
        page.press("Raise to $100.00")
        servers.wait_for(lambda: poker.on_turn() == ["player2"], "the raise")
        poker.move("player2", "call")
        page.read(".sum")
        assert ending("poker") == ("✓ Deal checked", "")

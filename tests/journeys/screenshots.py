"""Retakes the README's screenshots from a fresh demo: `make screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support.browser import DESKTOP, PHONE, button, press

OUT = servers.ROOT / "docs" / "images"
PASSWORD = "green-felt-52"
JADE, DUGOUT = 1, 4


def play_until(page, wanted):
    """Stay in for the least, until it is our turn with this many cards in hand."""
    while True:
        offer = page.locator(".moves button").nth(1)
        expect(offer).to_be_visible(timeout=120_000)
        if page.locator(".seat.mine .card").count() >= wanted:
            return
        offer.click()
        page.wait_for_timeout(300)


def main():
    OUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, browser.chromium() as chromium:
        env, log = servers.environment(folder), Path(folder) / "log"
        with servers.Web(env, log, (*servers.MANAGE, "demo")) as house:

            def visit(name, size):
                return browser.sign_in(
                    chromium, house.url, name, PASSWORD, size, reduced_motion="reduce"
                )

            desktop, phone = visit("player1", DESKTOP), visit("player2", PHONE)
            dealer = visit("dealer", DESKTOP)
            dealer.goto(f"/admin/tables/{JADE}/")
            browser.take_seat(phone, JADE)
            press(phone, "Ante $")
            expect(button(phone, "Raise")).to_be_visible()
            browser.to_the_top(phone)
            phone.screenshot(path=OUT / "phone.png")
            dealer.screenshot(path=OUT / "console.png")
            browser.take_seat(desktop, DUGOUT)
            play_until(desktop, 4)
            desktop.screenshot(path=OUT / "table.png")


if __name__ == "__main__":
    main()

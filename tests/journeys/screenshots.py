"""Retakes the README's pictures from a fresh demo: `make screenshots`. It needs `img2webp`."""

import base64
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import expect

from tests.support import browser, servers
from tests.support.browser import DESKTOP, button, press

OUT = servers.ROOT / "docs" / "images"
PASSWORD = "green-felt-52"
JADE, DUGOUT = 1, 4
PHONE, FILM = {"width": 390, "height": 720}, {"width": 960, "height": 700}
FRAMES_A_SECOND, LONGEST_STILL_MS = 20, 700


def play_until(page, wanted):
    """Stay in for the least, until it is our turn with this many cards in hand."""
    while True:
        offer = page.locator(".asked .moves button").nth(1)
        expect(offer).to_be_enabled(timeout=120_000)
        if page.locator(".seat.mine .card").count() >= wanted:
            return
        offer.click()
        page.wait_for_timeout(300)


@contextmanager
def filming(page, folder):
    """Write what the page draws meanwhile as an animation, with its pauses shortened."""
    frames, session = [], page.context.new_cdp_session(page)

    def keep(frame):
        session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})
        at = frame["metadata"]["timestamp"]
        if len(frames) > 1 and at - frames[-2][0] < 1 / FRAMES_A_SECOND:
            frames.pop()
        frames.append((at, folder / f"{at}.jpg"))
        frames[-1][1].write_bytes(base64.b64decode(frame["data"]))

    session.on("Page.screencastFrame", keep)
    session.send("Page.startScreencast", {"format": "jpeg", "quality": 95})
    yield
    session.remove_listener("Page.screencastFrame", keep)
    session.send("Page.stopScreencast")
    frames.sort()  # On a busy machine they can arrive out of order.
    command = ["img2webp", "-lossy", "-q", "75"]
    for (at, path), (until, _) in pairwise(frames):
        command += ["-d", str(min(round(1000 * (until - at)) + 1, LONGEST_STILL_MS)), path]
    subprocess.run([*command, "-d", "2500", frames[-1][1], "-o", OUT / "round.webp"], check=True)


def film_a_winning_round(page, folder):
    while True:
        expect(button(page, "Ante")).to_be_enabled(timeout=120_000)
        with filming(page, folder):
            for chip, place in (("$5.00", "Ante"), ("$5.00", "Ante"), ("$1.00", "Bonus")):
                page.get_by_role("radio", name=chip, exact=True).check()
                press(page, f"Put a chip on {place}")
                page.wait_for_timeout(400)
            press(page, "Ante")
            expect(button(page, "Raise")).to_be_enabled()
            page.wait_for_timeout(1500)
            press(page, "Raise")
            expect(page.locator(".sum")).to_be_visible()
            won = page.locator(".mine.winner").count()
            page.wait_for_timeout(3000)
        if won:
            return


def main():
    OUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, browser.chromium() as chromium:
        env, log = servers.environment(folder), Path(folder) / "log"
        with servers.Web(env, log, (*servers.MANAGE, "demo")) as house:

            def visit(name, size, **options):
                return browser.sign_in(chromium, house.url, name, PASSWORD, size, **options)

            phone, dealer = visit("player2", PHONE), visit("dealer", DESKTOP)
            dealer.goto(f"/admin/tables/{JADE}/")
            browser.take_seat(phone, JADE)
            press(phone, "Ante $")
            expect(button(phone, "Raise")).to_be_enabled()
            phone.screenshot(path=OUT / "phone.png")
            dealer.screenshot(path=OUT / "console.png")
            press(phone, "Menu")
            press(phone, "Leave the table")
            desktop = visit("player1", DESKTOP)
            browser.take_seat(desktop, DUGOUT)
            play_until(desktop, 4)
            desktop.screenshot(path=OUT / "table.png")
            for page in (phone, dealer, desktop):
                page.close()
            filmed = visit("player3", FILM, reduced_motion="no-preference")
            browser.take_seat(filmed, JADE, "500")
            film_a_winning_round(filmed, Path(folder))


if __name__ == "__main__":
    main()

"""A player whose connection drops is told what happened meanwhile."""

import pytest
from playwright.sync_api import expect

from games.lobby import chat
from games.models import Table
from games.tables.engine import locking
from ledger.core import clock
from tests.journeys.players.test_knowing import SLOW, at_table
from tests.support.browser import press
from tests.support.cast import Scene, user


def time_out(scene):
    Table.objects.update(deadline=clock.now(), due_at=clock.now())
    locking.wake(scene.id)


@pytest.mark.slow
def test_a_time_out_and_missed_rounds_are_told(visit, console_errors):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    Table.objects.update(button=1)
    page = at_table(visit, scene)
    notices = page.locator("#notices")
    scene.act("deal")
    time_out(scene)
    scene.move("player2", "bet", amount=100)
    expect(notices).to_contain_text("You ran out of time, and checked.")

    page.context.set_offline(True)
    expect(notices).to_contain_text("Reconnecting")
    time_out(scene)
    lost = scene.round["id"]
    scene.act("deal")
    page.context.set_offline(False)
    expect(notices).to_contain_text("While you were away: −$1.00 in 1 round.")
    link = notices.get_by_role("link", name=f"#{lost} −$1.00, out of time")
    expect(link).to_have_attribute("href", f"/rounds/{lost}/")

    page.goto("/account/")
    scene.finish()
    scene.leave("player1")
    page.goto(f"/tables/{scene.id}/")
    expect(notices).to_contain_text("in 1 round. You no longer have a seat.")
    expect(page.locator("#dock")).to_contain_text("went back to your wallet.")
    console_errors[:] = [error for error in console_errors if "ERR_INTERNET" not in error]


def test_a_lost_answer_is_found_out_and_an_unsent_report_says_so(visit, console_errors):
    scene = Scene("as-nas", ["player1", "player2"], stack=5000, **SLOW)
    chat.write(user("player2"), scene.id, "Fool")
    page = at_table(visit, scene)
    dialog = page.get_by_role("dialog")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/top-up/", lose_the_answer)
    page.route("**/purchase/*", lambda route: route.abort())
    for name in ("Menu", "Top up"):
        press(page, name)
    page.get_by_label("Amount", exact=True).fill("20")
    press(page, "Add chips")
    expect(dialog).to_contain_text("Finding out whether the chips were bought")
    page.reload()
    page.unroute("**/purchase/*")
    for name in ("Menu", "Top up"):
        press(page, name)
    expect(page.locator("#notices")).to_contain_text("purchase of $20.00 in chips went through")
    expect(dialog).to_be_hidden()
    assert scene.stacks()["player1"] == 7000

    press(page, "Chat")
    page.locator("#chat .author").click()
    page.get_by_label("Reason").fill("Rude")
    dialog.locator(".primary").click()
    expect(dialog).to_contain_text("Nothing was sent")
    console_errors[:] = [error for error in console_errors if "ERR_FAILED" not in error]

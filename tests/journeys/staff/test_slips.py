"""Double clicks and reloads do their work once."""

import pytest
from playwright.sync_api import expect

from games.models import Table
from ledger.models import Token
from tests.support.browser import button, press
from tests.support.cast import Scene
from tests.support.rounds import all_steps


def stop_animations(page):
    """The moment after a button appears then lasts for ever, however slow the machine is."""
    tools = page.context.new_cdp_session(page)
    tools.send("Animation.enable")
    tools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    return lambda: tools.send("Animation.setPlaybackRate", {"playbackRate": 1})


@pytest.mark.slow
def test_the_second_click_misses_the_button_that_took_the_first_ones_place(visit):
    scene = Scene(players=["player1"], bet_seconds=120, decide_seconds=120)
    dealer, player = visit("dealer"), visit("player1")
    dealer.goto(f"/admin/tables/{scene.id}/")
    player.goto(f"/tables/{scene.id}/")
    for page, first, second in ((dealer, "Deal", "No more bets"), (player, "Ante $", "Raise")):
        button(page, first).click(trial=True)
        run_on = stop_animations(page)
        button(page, first).click(force=True)
        expect(button(page, second)).to_be_visible()
        button(page, second).click(force=True)
        run_on()
    press(player, "Fold")
    expect(player.locator(".sum")).to_be_visible()
    moves = [step.move for step in all_steps() if step.move]
    assert [move["action"] for move in moves] == ["ante", "fold"]


def test_a_form_is_sent_once_however_often_it_is_pressed_or_reloaded(visit):
    page = visit("dealer")
    page.goto("/admin/tables/new/as-nas/")
    page.get_by_label("Name").fill("Once")
    with page.expect_navigation():
        stopped = button(page, "Create the table").evaluate("""button => {
            const stopped = [];
            addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
            button.click();
            button.click();
            return stopped;
        }""")
    assert (stopped, Table.objects.count()) == ([False, True], 1)

    page.goto("/account/")
    page.get_by_label("What is it for?").fill("Once")
    with page.expect_navigation():
        press(page, "Make a token")
    expect(page.locator(".secret")).to_be_visible()
    assert page.reload().request.method == "GET"
    assert Token.objects.count() == 1


def test_a_dealers_order_on_its_way_holds_back_only_its_own_repeat(visit):
    scene = Scene(players=["player1"], bet_seconds=120)
    scene.act("deal")
    page, slow = visit("dealer"), []
    page.route("**/add-time/", lambda route: slow.append(route))
    page.goto(f"/admin/tables/{scene.id}/")
    expect(button(page, "No more bets")).to_be_visible()
    page.keyboard.type("ttp")
    expect(page.locator("#status")).to_have_text("paused")
    assert len(slow) == 1

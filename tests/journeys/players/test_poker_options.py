import json

import pytest
from playwright.sync_api import expect

from games.tables.players import seats
from ledger.controls import holds
from tests.support.browser import PHONE, press
from tests.support.cast import Scene, user


@pytest.mark.slow
def test_the_seat_menu_sets_options_and_a_worker_tops_up_until_it_is_refused(visit):
    scene = Scene("holdem", ["player1", "player2"], 5000)
    page = visit("player1", PHONE)
    page.goto(f"/tables/{scene.id}/")
    menu = page.locator("[aria-controls=menu]")
    menu.click()
    page.get_by_label("Top up automatically").click()
    page.get_by_label("Amount").fill("60")
    press(page, "Turn on")
    expect(page.locator(".seat.mine")).to_contain_text("$60")
    menu.click()
    expect(page.get_by_label("Top up automatically to $60")).to_be_checked()
    page.get_by_label("Sit out at the next big blind").press("Space")
    expect(page.get_by_label("Sit out at the next big blind")).to_be_checked()
    expect(page.get_by_label("Sit out at the next big blind")).to_be_focused()
    page.keyboard.press("Escape")

    holds.place(user("supervisor"), user("player1"), "A review")
    seats.set_options(scene.id, user("player1"), auto_top_up=7000)
    notice = page.locator("#notices .notice", has_text="An automatic top-up failed")
    notice.get_by_role("button", name="Dismiss").click()
    expect(notice).to_be_hidden()


@pytest.mark.slow
def test_cards_shown_after_a_round_do_not_fail_the_deal_check(visit):
    scene = Scene("holdem", ["player1", "player2"])
    scene.act("deal")
    scene.move(*scene.on_turn(), "fold")
    seats.show_cards(scene.id, user("player2"), scene.round["id"])
    page = visit("player1")
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator("#commentary")).to_contain_text("player2 shows")
    verdict = """async (view) => {
      const { checkAsSeen } = await import("/static/games/js/table/proof.js");
      const proof = await (await fetch(`/api/v1/rounds/${view.round.id}/proof/`)).json();
      return checkAsSeen(proof, undefined, view).then(() => "sound", (fault) => fault.message);
    }"""
    view = json.loads(json.dumps(scene.view("player1")))
    assert page.evaluate(verdict, view) == "sound"
    # A house cannot pass off a showdown's winning cards as shown afterwards.
    view["round"]["wins"] = [{"hand": "a flush", "seats": [2]}]
    assert page.evaluate(verdict, view) == "a card that you saw is not in the proof"

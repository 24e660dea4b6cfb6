"""A tap spends only what the player saw, and a second tap never stakes more than the first."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from games.models import Table
from tests.support import servers
from tests.support.browser import PHONE, button, press
from tests.support.cast import Scene, new_player

SLOW = {"bet_seconds": 300, "decide_seconds": 300}
# The first tap stays recent, however slow the machine is.
LONG_MEMORY = """const { setItem } = Storage.prototype;
    Storage.prototype.setItem = function (key, text) {
        setItem.call(this, key, text.replace('"lasts":2000', '"lasts":200000'));
    };"""
COVER = """(then) => {
    const dialog = document.body.appendChild(document.createElement("dialog"));
    const cover = dialog.appendChild(document.createElement("button"));
    Object.assign(cover, { id: "cover", onclick() {
        if (then === "reload") return location.reload();
        this.id = "";
        dialog.close();
    } }).style.cssText = "position: fixed; inset: 0";
    dialog.showModal();
}"""


def poker_layouts():
    """Return a table, and the first player's view of it at each kind of moment."""
    scene = Scene("holdem", ["player1", "player2", "player3"], **SLOW)
    Table.objects.update(button=3)
    scene.act("deal")
    layouts = {}
    for moment, action, amount in (
        ("facing the blind", "call", None),
        ("level", "raise", 1300),
        ("owing", "call", None),
        ("facing a raise", "call", None),
        (None, "check", None),
        (None, "check", None),
        ("free to check", "bet", 100),
        (None, "raise", 8500),
        (None, "fold", None),
        ("facing an all-in", "fold", None),
    ):
        layouts[moment] = scene.view("player1")
        scene.move(scene.on_turn()[0], action, amount=amount)
    del layouts[None]
    layouts["ended"] = scene.view("player1")
    scene.act("sit-out", player="player1", reason="Away")
    layouts["sitting out"] = scene.view("player1")
    scene.sit(new_player("newcomer"))
    return scene, layouts | {"waiting for the blind": scene.view("newcomer")}


def house_layouts():
    scene = Scene(players=["player1", "player2"], stack=50_000, **SLOW)
    scene.act("deal")
    layouts = {"betting": scene.view("player1")}
    scene.move("player1", "ante", amount=2500)
    layouts["waiting"] = scene.view("player1")
    scene.move("player2", "pass")
    layouts["deciding"] = scene.view("player1")
    scene.finish()
    return scene, layouts | {"settled": scene.view("player1")}


def tapper(visit, width, height):
    page = visit("player1", {"width": width, "height": height})
    page.add_init_script(path=Path(__file__).with_name("taps.js"))

    def dearer_second_taps(scene, layouts, delay, held_for=0):
        page.goto(f"/tables/{scene.id}/")
        expect(page.locator(".seat.mine")).to_be_visible()
        return page.evaluate("(given) => tapEveryPair(...given)", [layouts, delay, held_for])

    return dearer_second_taps


@pytest.mark.slow
@pytest.mark.parametrize("size", [(360, 640), (390, 720), (640, 360)])
def test_over_every_pair_of_layouts_a_second_tap_stakes_no_more(visit, size):
    dearer = tapper(visit, *size)
    assert dearer(*poker_layouts(), delay=1900) + dearer(*house_layouts(), delay=1900) == []


@pytest.mark.slow
def test_a_dearer_move_in_the_same_place_needs_a_new_and_later_press(visit):
    dearer, (scene, layouts) = tapper(visit, 360, 640), poker_layouts()
    some = {name: layouts[name] for name in ("facing the blind", "facing a raise", "free to check")}
    assert dearer(scene, some, delay=1900) == []
    # The finger came down before the second layout, and was lifted long afterwards.
    assert dearer(scene, some, delay=3000, held_for=3001) == []
    deliberate = dearer(scene, some, delay=2100)
    assert "facing the blind: Call $1.00, then facing a raise: Call $13.00" in deliberate
    assert not any(": Check, then" in pair for pair in deliberate)


@pytest.mark.slow
def test_a_second_tap_does_not_pass_through_a_dialog_or_onto_the_next_page(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    Table.objects.update(button=1)
    scene.act("deal")
    page = visit("player1", PHONE)
    page.add_init_script(LONG_MEMORY)
    page.goto(f"/tables/{scene.id}/")
    expect(button(page, "Bet")).to_be_enabled()
    box = button(page, "Bet").bounding_box()
    for then in ("close", "reload"):
        page.evaluate(COVER, then)
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.locator("#cover")).to_be_hidden()
        expect(button(page, "Check")).to_be_enabled()
        expect(button(page, "Bet")).to_be_disabled()
        press(page, "Min")
        expect(button(page, "Bet")).to_be_enabled()


@pytest.mark.slow
def test_check_or_fold_folds_to_a_later_bet_and_only_check_is_dropped(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    page = visit("player1", PHONE)
    page.goto(f"/tables/{scene.id}/")

    def tick_and_meet_a_bet(label):
        Table.objects.update(button=2)
        scene.act("deal")
        page.get_by_label(label).check()
        scene.move("player2", "bet", amount=200)

    tick_and_meet_a_bet("Check or fold")
    expect(page.locator("#commentary")).to_contain_text("player1 folds.")
    tick_and_meet_a_bet("Only check")
    expect(button(page, "Raise by $1.00 costs $3.00")).to_be_enabled()
    expect(page.locator(".pot")).to_have_text("Pot $4.00")
    press(page, "Call $2.00")
    servers.wait_for(lambda: scene.round["middle"] != 400, "the call")

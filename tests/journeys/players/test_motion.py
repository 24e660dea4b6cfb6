"""Motion and sound follow the play, and never hold it up or celebrate a loss."""

import pytest
from playwright.sync_api import expect

from games.rules.asian_stud.hands import bonus_hand, hand_value
from tests.support.browser import PHONE, button, press
from tests.support.cast import Scene

SLOW = {"bet_seconds": 300, "decide_seconds": 300}
# Notes what each animation moves and when it ends, and the pitch of each tone.
RECORDER = """
    window.moved = []; window.tones = [];
    const { animate } = Element.prototype, { start } = OscillatorNode.prototype;
    Element.prototype.animate = function (frames, timing) {
        moved.push([this.className, timing.delay + timing.duration]);
        return animate.call(this, frames, timing);
    };
    OscillatorNode.prototype.start = function (at) {
        tones.push(this.frequency.value);
        start.call(this, at);
    };
"""
TOP_NOTE_OF_A_WIN = 1047


def watching(visit, scene, **options):
    page = visit("player1", PHONE, **options)
    page.add_init_script(RECORDER)
    with page.expect_websocket() as opened:
        page.goto(f"/tables/{scene.id}/")
    opened.value.wait_for_event("framereceived")
    page.locator("h1").click()  # A page is silent until it has been pressed.
    return page


@pytest.mark.slow
def test_a_deal_takes_under_a_second_of_the_players_clock_and_the_round_replays(visit):
    scene = Scene(players=["player1", "player2", "player3"], **SLOW)
    page = watching(visit, scene, reduced_motion="no-preference")
    scene.act("deal")
    for name in ("player2", "player3"):
        scene.move(name, "ante", amount=500)
    expect(page.locator(".place.staked")).to_have_count(3)
    page.evaluate("moved = []")
    press(page, "Ante")
    expect(button(page, "Raise")).to_be_visible()
    dealt = [ends for name, ends in page.evaluate("moved") if name.startswith("held")]
    assert len(dealt) == 20
    assert max(ends for _, ends in page.evaluate("moved")) < 1000

    page.goto(f"/rounds/{scene.finish()['id']}/")
    expect(page.locator(".sum")).to_be_visible()
    press(page, "Replay")
    expect(page.locator(".card")).to_have_count(0)
    for _ in range(3):
        press(page, "Step forward")
    expect(page.locator(".held")).to_have_count(20)
    assert any(name.startswith("held") for name, _ in page.evaluate("moved"))


@pytest.mark.parametrize("celebrated", [True, False])
@pytest.mark.slow
def test_only_a_net_win_is_celebrated_and_reduced_motion_moves_nothing(visit, rig, celebrated):
    scene = Scene(players=["player1"], **SLOW)
    page = watching(visit, scene)

    def wins_the_ante_and_loses_the_bonus(deck):
        return not hand_value(deck[1:10:2]) and bonus_hand(deck[:10:2]) == "nothing"

    cut = rig(scene, wins_the_ante_and_loses_the_bonus)
    scene.act("deal")
    scene.move("player1", "ante", amount=500, bonus=100 if celebrated else 1000, cut=cut)
    press(page, "Raise")
    expect(page.locator(".mine .figure")).to_have_text(["+5", "5", "−1" if celebrated else "−10"])
    expect(page.locator(".drop-box")).to_have_text("Commission $0.25")
    assert page.locator(".winner").count() == celebrated
    assert (TOP_NOTE_OF_A_WIN in page.evaluate("tones")) == celebrated
    assert page.evaluate("moved") == []

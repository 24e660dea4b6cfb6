"""A player is told what happened."""

import json
import re

import pytest
from playwright.sync_api import expect

from games.models import Round, Seat, Table, VoidRequest
from games.tables.staff import voids
from ledger.controls import approvals
from tests.support import servers
from tests.support.browser import PHONE, button, press
from tests.support.cast import Scene, user
from tests.support.rounds import all_steps

SLOW = {"bet_seconds": 300, "decide_seconds": 300}


def at_table(visit, scene, name="player1"):
    page = visit(name, PHONE)
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator(".seat.mine")).to_be_visible()
    return page


@pytest.mark.slow
def test_a_move_on_its_way_says_so_and_goes_again_if_the_socket_loses_it(visit):
    scene = Scene(players=["player1"], **SLOW)
    page, sent, asked = visit("player1", PHONE), [], []

    def losing_raises(socket):
        house = socket.connect_to_server()
        socket.on_message(lambda frame: sent.append(frame) or "raise" in frame or house.send(frame))

    page.route_web_socket(re.compile("socket"), losing_raises)
    page.on("request", lambda request: asked.append(request.url.split("/")[-2]))
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator(".seat.mine")).to_be_visible()
    scene.act("deal")
    press(page, "Ante")
    press(page, "Raise")
    expect(page.locator("#dock")).to_contain_text("Sending your raise")
    expect(button(page, "Fold")).to_be_disabled()
    expect(page.locator("#seal")).to_have_text("✓ Deal checked")
    # Only the move that the socket lost went over REST.
    assert [json.loads(frame)["action"] for frame in sent] == ["ante", "raise"]
    assert [name for name in asked if name in ("moves", "proof", "sitting")] == ["moves"]


@pytest.mark.slow
def test_a_time_out_a_top_up_a_void_and_a_cash_out_are_each_told(visit):
    scene = Scene("as-nas", ["player1", "player2"], stack=5000, decide_seconds=4)
    Table.objects.update(button=2)
    page = at_table(visit, scene)
    scene.act("deal")
    scene.move("player2", "bet", amount=100)
    expect(page.locator("#dock")).to_contain_text("You ran out of time, and folded.")
    assert len(all_steps("clock")) == 1

    Table.objects.update(decide_seconds=300)
    scene.act("deal")
    expect(button(page, "Check")).to_be_visible()
    press(page, "Menu")
    press(page, "Top up")
    page.get_by_label("Amount", exact=True).fill("100")
    press(page, "Add chips")
    expect(page.locator("#dock")).to_contain_text("$100.00 more plays from the next round.")

    void = voids.ask(user("dealer"), scene.round["id"], "A <misdeal>")
    approvals.decide(VoidRequest, user("supervisor"), void.pk, True)
    expect(page.locator("#dock")).to_contain_text("was void (A <misdeal>). Every stake went back.")
    scene.act("deal")
    expect(page.locator("#notices")).to_contain_text("was void (A <misdeal>)")

    scene.leave("player1")
    scene.finish()
    paid = Seat.objects.get(player=user("player1")).left_with / 100
    expect(page.locator("#dock")).to_contain_text(f"${paid:.2f} went back to your wallet.")
    expect(page.locator(".mine .stack-size")).to_have_count(0)

    page.goto(f"/rounds/{void.round_id}/")
    expect(page.get_by_text("This round was void: A <misdeal>.")).to_be_visible()
    expect(page.locator(".mine .stack-size")).to_have_text("$49.00")


@pytest.mark.slow
def test_two_devices_never_accuse_an_honest_deal_and_words_are_sent_only_when_entered(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    pages = [at_table(visit, scene) for _ in range(2)]
    mine = Seat.objects.filter(number=1).values_list("cut", flat=True)
    press(pages[0], "Menu")
    pages[0].get_by_label("Cut the next deck").press_sequentially("half a tho")
    for _ in range(3):
        servers.wait_for(mine.get, "a cut")
        ended = scene.play()["id"]
        for page in pages:
            expect(page.locator("#last-round")).to_have_attribute("href", f"/rounds/{ended}/")
            expect(page.locator("#seal")).not_to_be_empty()
        assert sorted(page.inner_text("#seal") for page in pages) == [
            "Cards match. Cut on another device",
            "✓ Deal checked",
        ]
        assert not any("failed" in page.inner_text("#notices") for page in pages)
    expect(pages[0].get_by_label("Cut the next deck")).to_have_value("half a tho")
    assert "half" not in json.dumps(list(Round.objects.values_list("cuts", flat=True)))

    pages[1].route(
        "**/proof/", lambda route: route.fulfill(json=route.fetch().json() | {"cuts": {}})
    )
    pages[1].goto(f"/rounds/{scene.round['id']}/")
    expect(pages[1].locator("#verdict")).to_contain_text("The deal failed its check")

import json
import re

import pytest
from playwright.sync_api import expect

from games.models import Round, Seat, Table
from games.tables import history
from tests.support import servers
from tests.support.browser import PHONE, button, press, without_a_socket
from tests.support.cast import PLAYERS, Scene, new_player

SLOW = {"decide_seconds": 300}


def eavesdrop(page):
    """Keeps every socket frame and response that the page is sent."""
    frames, responses = [], []
    page.goto("about:blank")  # What the lobby fetched can no longer be read once it is left.
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page.on("requestfinished", lambda request: responses.append(request.response()))
    return lambda: frames + [each.text() for each in responses if "/static/" not in each.url]


def a_three_and_a_four(deck):
    """Seat 2 shows a three and seat 3 a four, and no other comes. The button is at seat 4."""
    special = [(place, card[0]) for place, card in enumerate(deck[:18]) if card[0] in "34"]
    return special == [(5, "3"), (6, "4")]


def test_three_players_finish_baseball_and_no_hidden_card_reaches_another(visit, rig):
    scene = Scene("baseball", terms={"max_bet": 2000}, min_buy_in=1000, **SLOW)
    for name, stack in zip(PLAYERS, (1000, 5000, 5000), strict=True):
        scene.sit(name, stack)
    scene.sit(new_player("folder"))
    Table.objects.update(button=3)
    pages = {name: visit(name, PHONE) for name in PLAYERS}
    pages["player1"].emulate_media(reduced_motion="no-preference")
    heard = {name: eavesdrop(page) for name, page in pages.items()}
    for page in pages.values():
        page.goto(f"/tables/{scene.id}/")

    def cuts():
        pages["player1"].wait_for_timeout(20)  # Lets the browsers' events in.
        return {
            str(number): cut for number, cut in Seat.objects.values_list("number", "cut") if cut
        }

    servers.wait_for(lambda: len(cuts()) == 3, "each browser's cut")
    cut = rig(scene, a_three_and_a_four, cuts())
    press(pages["player1"], "Menu")
    pages["player1"].get_by_label("Cut the next deck").fill(cut)
    pages["player1"].keyboard.press("Tab")
    pages["player1"].keyboard.press("Escape")
    servers.wait_for(lambda: cuts()["1"] == cut, "the typed cut")

    scene.act("deal")
    while waiting := scene.on_turn():
        name, version = waiting[0], scene.view()["version"]
        if name == "folder":
            scene.move(name, "fold")
            continue
        page, offers = pages[name], scene.view(name)["you"]["prompt"]["offers"]
        expect(button(page, offers[1]["action"].capitalize())).to_be_visible()
        if offers[1]["action"] == "match":
            expect(page.locator("#dock")).to_contain_text("to keep it as a wild card, or fold")
        if offers[-1]["action"] == "bet" and name != "player1" and scene.round["middle"] < 2000:
            page.get_by_label("Amount to bet").fill("15")
            press(page, "Bet $15.00")
        else:
            press(page, offers[1]["action"].capitalize())
        servers.wait_for(lambda version=version: scene.view()["version"] > version, "the move")
        expect(page.locator("#felt")).to_have_attribute(
            "data-version", re.compile(f"^(?!{version}$)")
        )

    told = " ".join(line["text"] for line in history_of(scene))
    assert all(words in told for words in ("keep the three", "brings an extra card", "side pot"))
    for page in pages.values():
        expect(page.locator(".middle")).to_contain_text(re.compile("the main pot.*with.*side pot"))
        expect(page.locator("#seal")).to_have_text("✓ Deal checked")
    expect(pages["player2"].locator(".card.wild").first).to_be_visible()

    holes = {name: scene.view(name)["you"]["cards"][0]["card"] for name in (*PLAYERS, "folder")}
    for name, everything in heard.items():
        texts = everything()
        assert any(f'"{holes[name]}"' in text for text in texts)
        for text in texts:
            # A wild may stand for any card at the showdown, even one that was folded.
            text = re.sub(r'"stands_for":\[.*?\]|as \w\w[,)]', "", text)
            shown_down = '"finished"' in text or '"hashes"' in text
            secret = {"folder"} if shown_down else holes.keys() - {name}
            assert not any(re.search(rf'[" ]{holes[other]}[" .,:]', text) for other in secret)


def history_of(scene):
    return history.frames(Round.objects.get(table=scene.id), 0)[-1]["round"]["commentary"]


@pytest.mark.slow
def test_a_player_acts_by_keyboard_alone_and_ahead_of_their_turn_in_two_tabs(visit):
    scenes = [Scene("as-nas", ["player1", "player2"], **SLOW) for _ in range(2)]
    Table.objects.filter(pk=scenes[0].id).update(button=1)
    Table.objects.filter(pk=scenes[1].id).update(button=2)
    first = visit("player1")
    second = first.context.new_page()
    for page, scene in zip((first, second), scenes, strict=True):
        scene.act("deal")
        page.goto(f"/tables/{scene.id}/")

    first.bring_to_front()
    expect(first.locator("#dock")).to_be_focused()
    expect(first.locator("#cue")).to_contain_text(
        re.compile("Your turn. You hold .* of .*fold or check")
    )
    while first.evaluate("document.activeElement.type") != "range":
        first.keyboard.press("Tab")
    for key in ("End", "Tab", "Tab", "Enter"):
        first.keyboard.press(key)
    expect(first.locator("#commentary")).to_contain_text("player1 bets $2.00.")

    second.get_by_label("Check or fold").check()
    scenes[1].move("player2", "check")
    expect(second.locator("#commentary")).to_contain_text("player1 checks.")


@pytest.mark.slow
def test_a_reload_or_a_lost_network_brings_back_the_same_cards_and_the_servers_time(
    visit, console_errors
):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    scene.act("deal")
    page = visit("player1")
    page.clock.set_system_time("2001-01-01T00:00:00Z")

    def cards():
        expect(page.locator(".mine .card")).to_have_count(5)
        return [card.get_attribute("aria-label") for card in page.locator(".mine .card").all()]

    page.goto(f"/tables/{scene.id}/")
    dealt = cards()
    page.reload()
    assert cards() == dealt
    expect(page.locator(".clock")).to_have_text(re.compile(r"^2\d\d$"))
    assert console_errors == []

    page.context.set_offline(True)
    expect(page.locator("#notices")).to_have_text("Reconnecting…")
    scene.act("announce", text="<b>Welcome back</b>")
    page.context.set_offline(False)
    expect(page.locator("#notices")).to_have_text("Dealer: <b>Welcome back</b>")
    assert cards() == dealt
    console_errors[:] = [error for error in console_errors if "DISCONNECTED" not in error]


def test_without_a_socket_the_page_polls_and_it_warns_of_a_forged_proof(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    page = visit("player1")
    without_a_socket(page)

    def forge(route):
        proof = route.fetch().json()
        proof["cards"][0]["salt"] = "0" * 32
        route.fulfill(body=json.dumps(proof))

    page.route("**/proof/", forge)
    page.goto(f"/tables/{scene.id}/")
    scene.play()
    expect(page.locator("#notices")).to_contain_text("failed its check")
    expect(page.locator("#seal")).to_be_empty()
    press(page, "Dismiss")
    expect(page.locator("#notices")).to_be_empty()


@pytest.mark.slow
def test_a_browser_that_did_not_see_the_commitment_first_shows_no_mark(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    scene.act("deal")
    page = visit("player1")
    without_a_socket(page)
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator("#hand")).to_be_visible()
    with page.expect_response("**/proof/"):
        scene.finish()
    servers.wait_for(lambda: Seat.objects.get(number=1).cut, "the next cut")
    page.wait_for_timeout(500)
    assert (page.inner_text("#seal"), page.inner_text("#notices")) == ("", "")
    scene.play()
    expect(page.locator("#seal")).to_have_text("✓ Deal checked")


@pytest.mark.slow
def test_leaving_and_sitting_down_again_cuts_the_same_deck_again(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    page, cuts = visit("player1"), Seat.objects.filter(number=1).exclude(cut="")
    page.goto(f"/tables/{scene.id}/")
    servers.wait_for(cuts.count, "the first cut")
    press(page, "Menu")
    for name in ("Leave the table", "Take a seat", "Sit down"):
        press(page, name)
    servers.wait_for(lambda: cuts.count() == 2, "the second cut")
    scene.play()
    expect(page.locator("#seal")).to_have_text("✓ Deal checked")


@pytest.mark.slow
def test_a_tables_last_showdown_is_shown_before_its_standings(visit):
    scene = Scene("as-nas", ["player1", "player2"], **SLOW)
    page = visit("player1", PHONE)
    page.clock.install()
    scene.act("deal")
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator(".card.back")).to_have_count(5)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    scene.act("close")
    scene.finish()
    expect(page.locator(".middle")).to_contain_text("The table has closed")
    expect(page.locator(".seat .card:not(.back)")).to_have_count(10)
    expect(page.locator(".middle")).to_contain_text("the pot, $2.00, with")
    page.clock.resume()
    expect(page.locator(".standings tr")).to_have_count(2)
    expect(page.locator(".seat:visible")).to_have_count(0)

"""Old and hobbled browsers, and a house that is busy or has lost a table."""

import json
from copy import deepcopy

import pytest
from playwright.sync_api import expect

from games.models import Seat
from tests.games.tables.test_proofs import cut_and_play
from tests.support import servers
from tests.support.browser import PHONE, button, press, without_a_socket
from tests.support.cast import Scene

UNCHECKED = "This browser could not check the deal"
WITHOUT_NEW_FEATURES = """
    for (const name of ["toSorted", "toReversed", "toSpliced", "with", "findLast", "findLastIndex"])
        delete Array.prototype[name];
    for (const name of ["popover", "showPopover", "hidePopover", "togglePopover"])
        delete HTMLElement.prototype[name];
    delete AbortSignal.timeout; delete Object.groupBy; delete Promise.withResolvers;
    delete window.Iterator;
"""
WITHOUT_STORAGE = """
    for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get() { throw new DOMException("Blocked"); } });
"""
FULL_STORAGE = "Storage.prototype.setItem = () => { throw new DOMException('Full'); };"
DAMAGED_STORAGE = """
    const { getItem } = Storage.prototype;
    Storage.prototype.getItem = function (key) { return getItem.call(this, key) ?? "{"; };
"""


def at_a_poker_table(page):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=300)
    page.goto(f"/tables/{scene.id}/")
    servers.wait_for(lambda: Seat.objects.get(table=scene.id, number=1).cut, "the cut")
    return scene


@pytest.mark.slow
def test_a_round_is_played_checked_and_looked_back_on_without_new_features_or_storage(visit):
    for hobble in (WITHOUT_NEW_FEATURES, WITHOUT_STORAGE, FULL_STORAGE, DAMAGED_STORAGE):
        scene = Scene(players=["player1"], bet_seconds=120, decide_seconds=120)
        page = visit("player1", PHONE)
        page.add_init_script(hobble)
        page.goto(f"/tables/{scene.id}/")
        scene.act("deal")
        press(page, "Ante $")
        press(page, "Raise")
        expect(page.locator("#seal")).to_have_text("✓ Deal checked")
        press(page, "Menu")
        page.get_by_label("Four-colour deck").check()
        page.goto(page.locator("#last-round").get_attribute("href"))
        expect(page.locator(".sum")).to_contain_text("Your result")


@pytest.mark.slow
def test_a_check_that_the_browser_cannot_make_accuses_nobody(visit, console_errors):
    for script in (
        "delete Crypto.prototype.subtle",
        "delete window.TextEncoder",
        "SubtleCrypto.prototype.digest = async () => { throw new Error('Not supported'); }",
        None,
    ):
        page = visit("player1")
        if script:
            page.add_init_script(script)
        else:
            without_a_socket(page)
            page.route("**/proof/", lambda route: route.abort())
        at_a_poker_table(page).play()
        expect(page.locator("#seal")).to_have_text(UNCHECKED)
        expect(page.locator("#notices")).to_be_empty()
    console_errors[:] = [error for error in console_errors if "ERR_FAILED" not in error]


@pytest.mark.slow
def test_another_cut_accuses_the_house_with_or_without_storage(visit):
    for script in ("", WITHOUT_STORAGE):
        page = visit("player1")
        page.add_init_script(script)
        without_a_socket(page)
        with page.expect_response("**/cut/"):
            scene = at_a_poker_table(page)
        Seat.objects.filter(table=scene.id, number=1).update(cut="another")
        scene.play()
        expect(page.locator("#notices")).to_contain_text("another cut was used")


def malformed(proof):
    yield from (None, [], 7, proof | {"rules": proof["rules"] | {"order": ["constructor"]}})
    paths = [(part,) for part in proof.keys() - {"format", "round_id"}]
    paths += [(part, 0) for part in ("seats", "hashes", "cards", "set_aside", "dealing")]
    paths += [("cards", 0, name) for name in proof["cards"][0]] + [("cuts", "1")]
    for *path, last in paths:
        for value in ({"toString": None}, [[None]], 0.5, None)[: 3 if last == "button" else 4]:
            spoiled = spot = deepcopy(proof)
            for step in path:
                spot = spot[step]
            spot[last] = value
            yield spoiled


def test_a_malformed_proof_is_the_houses_fault(visit):
    page = visit("player1")
    outcomes = page.evaluate(
        """async (proofs) => {
            const { checkProof, DealFault } = await import("/static/games/js/table/proof.js");
            return Promise.all(JSON.parse(proofs).map((proof) => checkProof(proof).then(
                () => "passed", (error) => error instanceof DealFault ? "fault" : String(error))));
        }""",
        json.dumps(list(malformed(cut_and_play("as-nas")))),
    )
    assert set(outcomes) == {"fault"}
    without_a_socket(page)
    page.route("**/proof/", lambda route: route.fulfill(body="null"))
    at_a_poker_table(page).play()
    expect(page.locator("#notices")).to_contain_text("failed its check: the proof's")


def test_a_busy_house_is_asked_again_when_it_says_and_no_more_often(visit):
    page = visit("player1")
    script = """async (answers) => {
        const { post } = await import("/static/games/js/common/api.js");
        const waits = [];
        window.fetch = async () => {
            const [status, headers, body] = answers.shift();
            return new Response(body, { status, headers });
        };
        // Only a pause is given a bare `resolve`; the request's time-out never fires.
        window.setTimeout = (then, ms) => then.length && (waits.push(ms), then());
        return [await post("moves/").catch((error) => error.code), waits];
    }"""
    busy, done = '{"error": {"code": "throttled"}}', (200, {}, '"done"')
    dated = {
        "Date": "Fri, 01 Jan 2027 00:00:00 GMT",
        "Retry-After": "Fri, 01 Jan 2027 00:00:04 GMT",
    }
    for answers, expected in [
        ([(429, {"Retry-After": "2"}, busy), (503, dated, "<p>"), done], ["done", [2000, 4000]]),
        ([(429, {}, "<p>"), (503, {"Retry-After": "3"}, busy), done], ["done", [300, 3000]]),
        ([(429, {"Retry-After": "1"}, busy)] * 4 + [done], ["throttled", [1000] * 3]),
        ([(503, {"Retry-After": "3600"}, busy), done], ["unreachable", []]),
        ([(409, {"Retry-After": "1"}, '{"error": {"code": "stale"}}'), done], ["stale", []]),
    ]:
        assert page.evaluate(script, answers) == expected


@pytest.mark.parametrize(("name", "path"), [("player1", "tables"), ("dealer", "admin/tables")])
@pytest.mark.slow
def test_a_page_says_so_when_its_table_no_longer_exists(visit, console_errors, name, path):
    scene, page = Scene(players=["player1"], bet_seconds=120), visit(name)
    scene.act("deal")
    without_a_socket(page)
    page.goto(f"/{path}/{scene.id}/")
    expect(page.locator(".stack-size")).to_be_visible()
    page.route(
        f"**/api/v1/tables/{scene.id}/",
        lambda route: route.continue_(url=route.request.url.replace("tables/", "tables/99")),
    )
    expect(page.locator("#notices")).to_have_text("This table no longer exists. Go to the lobby")
    expect(page.locator("#felt:visible, #dock:visible, #orders:visible")).to_have_count(0)
    console_errors[:] = [error for error in console_errors if "404" not in error]


@pytest.mark.slow
def test_a_menu_takes_the_focus_and_closes_on_escape_a_press_elsewhere_or_a_choice(visit):
    scene, page = Scene(players=["player1"]), visit("player1", PHONE)
    page.goto(f"/tables/{scene.id}/")
    expect(page.locator(".seat.mine")).to_be_visible()
    menu, opener = page.locator("#menu"), button(page, "Menu")
    for close in (
        lambda: page.keyboard.press("Escape"),
        lambda: page.locator("h1").click(),
        opener.click,
        lambda: press(page, "Sit out"),
    ):
        opener.click()
        expect(menu).to_be_in_viewport(ratio=1)
        page.keyboard.press("Tab")
        expect(button(page, "Top up")).to_be_focused()
        close()
        expect(menu).to_be_hidden()
    expect(opener).to_be_focused()


def test_a_long_stack_is_cut_short_and_never_rounded_up(visit):
    script = """async () =>
        [1234599999, 99999999999].map((await import("/static/games/js/common/money.js")).brief)"""
    assert visit(None).evaluate(script) == ["12.345M", "999.99M"]

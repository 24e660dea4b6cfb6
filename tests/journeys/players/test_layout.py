"""At a full table, nothing covers or cuts off a card, an amount or a result."""

import os

import pytest
from playwright.sync_api import expect

from games.models import Round
from ledger.branding import brands
from tests.ledger.branding.test_logos import plain
from tests.support.browser import PHONE
from tests.support.cast import Scene, new_player, user

SIZES = ((360, 640), (390, 720), (360, 560), (844, 390), (640, 360), (820, 1100), (1280, 800))
SLOW = {"bet_seconds": 99, "decide_seconds": 99}

# Text is measured by its letters, not by its box. The parts of one seat may touch, but nothing may
# cover a card's rank. All else must be whole on the page, and clear of every other part.
FAULTS = """() => {
  const letters = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  };
  const shown = (selector) => [...document.querySelectorAll(selector)]
    .filter((e) => e.offsetWidth && getComputedStyle(e).visibility === "visible");
  const boxes = `.felt .card, .plate:not(:has(.empty)), .note, .chips-amount, .empty, .place,
    .over-board:has(.says), .under-board p, .box-total, .drop-box, .dealer-button, .dock, .bar,
    .slots > *`;
  const texts = `.felt .card b, .stack-size, .odds > *, #seal, .slots.moves button > *,
    .arithmetic .number`;
  const parts = [
    ...shown(boxes).map((element) => [element, element.getBoundingClientRect()]),
    ...shown(texts).map((element) => [element, letters(element)]),
  ];
  const name = (e) => `${e.className} ${JSON.stringify(e.ariaLabel ?? e.textContent.slice(0, 20))}`;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const within = (a, b, selector) => a.closest(selector)?.contains(b);
  const covers = (a, rank) => rank.matches(".card b") && a.matches(".card, .plate")
    && rank.compareDocumentPosition(a) === Node.DOCUMENT_POSITION_FOLLOWING;
  const faults = [];
  for (const [place, [a, boxA]] of parts.entries()) {
    const frame = a.matches(".dealer-button") ? a.closest(".felt")
      : a.closest(".plate, .scroll, .felt, button") ?? document.documentElement;
    const { left, right } = frame.getBoundingClientRect();
    if (boxA.left < left - 1 || boxA.right > right + 1) faults.push(`${name(a)} is cut off`);
    for (const [b, boxB] of parts.slice(place + 1)) {
      const apart = !a.contains(b) && !within(a, b, ".seat, .odds, button");
      if ((apart || covers(a, b)) && meet(boxA, boxB)) faults.push(`${name(a)} on ${name(b)}`);
    }
  }
  const scrolls = (e) => e.scrollHeight > e.clientHeight + 1;
  const asked = [...document.querySelectorAll("html:has(.asked), .asked .upper")];
  if (asked.some(scrolls)) faults.push("to move needs a scroll");
  return faults;
}"""


def faults_at_every_size(page, moment):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{moment}-{width}x{height}.png")
        yield from (f"{moment} at {width}x{height}: {fault}" for fault in page.evaluate(FAULTS))


def look(page, scene, moment):
    page.wait_for_function("v => felt.dataset.version >= v", arg=scene.view()["version"])
    return list(faults_at_every_size(page, moment))


def full_table(visit, game, seats, language="en", **settings):
    scene = Scene(game, **SLOW, **settings)
    guests = [new_player(f"a-long-name-{scene.id}{n}", 10**6) for n in range(seats - 1)]
    for place, name in enumerate(["player1", *guests]):
        scene.sit(name, 80_000 - 8_025 * place)
    page = visit("player1")
    page.locator(f".languages a[lang={language}]").click()
    page.goto(f"/tables/{scene.id}/")
    scene.act("deal")
    return scene, page


def take_offer(scene, place, size="min"):
    name = scene.on_turn()[0]
    offer = scene.view(name)["you"]["prompt"]["offers"][place]
    amount = {"amount": offer["amount"][size]} if "amount" in offer else {}
    scene.move(name, offer["action"], **amount)


@pytest.mark.parametrize(
    ("game", "seats", "language"),
    [
        ("omaha", 9, "en"),
        ("holdem", 6, "en"),
        ("holdem", 9, "fa"),
    ],
)
@pytest.mark.slow
def test_hands_bets_and_a_board_are_clear_at_every_size(visit, game, seats, language):
    terms = {"structure": "no-limit", "small_blind": 500, "big_blind": 1000}
    scene, page = full_table(visit, game, seats, language, terms=terms, min_buy_in=10_000)
    while len(scene.round["board"]) < 5:
        take_offer(scene, 1)
    # Everybody else has a bet in front of them when the turn comes back.
    while scene.on_turn() != ["player1"]:
        take_offer(scene, 1)
    take_offer(scene, -1)
    take_offer(scene, -1)
    while scene.on_turn() != ["player1"]:
        take_offer(scene, 1)
    faults = look(page, scene, f"{game}-{language}-river")
    while scene.on_turn():
        take_offer(scene, -1, "max")
    faults += look(page, scene, f"{game}-{language}-showdown")
    assert not faults, "\n".join(faults)


@pytest.mark.slow
@pytest.mark.parametrize(("cards", "seats"), [(5, 9), (7, 6)])
def test_long_hands_and_side_pots_are_clear_at_every_size(visit, cards, seats):
    terms = {"ante": 1000, "max_bet": 90_000, "match_cap": 100, "max_raises": None, "cards": cards}
    scene, page = full_table(visit, "baseball", seats, terms=terms, min_buy_in=10_000)
    while scene.on_turn() != ["player1"]:
        take_offer(scene, -1, "max")
    faults = look(page, scene, f"baseball-{cards}-betting")
    while scene.on_turn():
        take_offer(scene, -1, "max")
    assert len(scene.round["wins"]) > 3
    faults += look(page, scene, f"baseball-{cards}-showdown")

    page.goto(f"/rounds/{Round.objects.get().pk}/")
    expect(page.locator("#verdict")).to_contain_text("✓ Deal checked")
    faults += faults_at_every_size(page, f"baseball-{cards}-past")
    assert not faults, "\n".join(faults)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "fa"])
def test_a_full_half_moon_is_clear_at_every_size(visit, language):
    scene, page = full_table(visit, "asian-stud", 7, language)
    for name in scene.on_turn()[1:]:
        scene.move(name, "ante", amount=1250, bonus=100)
    faults = look(page, scene, f"house-{language}-antes")
    scene.move("player1", "ante", amount=2500, bonus=500)
    scene.move(scene.on_turn()[1], "raise")
    faults += look(page, scene, f"house-{language}-dealt")
    scene.finish()
    faults += look(page, scene, f"house-{language}-settled")
    assert not faults, "\n".join(faults)

    page.locator(".drop-box").evaluate("box => box.style.cssText = 'position: fixed; inset: 0'")
    assert page.evaluate(FAULTS), "the check must be able to fail"


@pytest.mark.slow
def test_a_long_name_is_whole_beside_a_wide_logo_on_a_phone(visit):
    brand = {"name": "The Grey Heron Card Club", "logo": plain(size=(400, 100))}
    brands.change(user("manager"), None, brand)
    page = visit("player1", PHONE)
    fits = "(e) => e.scrollWidth <= e.clientWidth + 1 && e.scrollHeight <= e.clientHeight + 1"
    for address, name in (("/", ".brand bdi"), (f"/tables/{Scene().id}/", ".house-mark bdi")):
        page.goto(address)
        expect(page.locator(name)).to_have_text(brand["name"], timeout=15_000)
        assert page.locator(name).evaluate(fits), name

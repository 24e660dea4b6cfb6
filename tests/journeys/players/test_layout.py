"""At a full table, nothing covers or cuts off a card, an amount or a result."""

import os

from playwright.sync_api import expect

from games.models import Round
from tests.support.cast import Scene, new_player

SIZES = ((390, 720), (360, 560), (720, 390), (640, 360), (820, 1100), (1280, 720))

# Text is measured by its letters, not by its box. Of a card, another in its hand may cover all but
# the corner. Each part must be whole on the page, and clear of every other.
FAULTS = """() => {
  const letters = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  };
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.offsetWidth);
  const parts = [
    ...shown(".felt .card, .plate, .note, .chips-amount, .says, .empty, .corners > *, .dock, .bar")
      .map((element) => [element, element.getBoundingClientRect()]),
    ...shown(".felt .card > *, .stack-size, .arithmetic .number").map((e) => [e, letters(e)]),
  ];
  const name = (e) => `${e.className || e.tagName} "${e.ariaLabel ?? e.textContent}"`;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  const faults = [];
  for (const [place, [a, boxA]] of parts.entries()) {
    const frame = a.closest(".plate, .scroll") ?? document.documentElement;
    const { left, right } = frame.getBoundingClientRect();
    if (boxA.left < left - 0.5 || boxA.right > right + 0.5) faults.push(`${name(a)} is cut off`);
    for (const [b, boxB] of parts.slice(place + 1)) {
      const [cardA, cardB] = [a.closest(".card"), b.closest(".card")];
      const oneHand = cardA && cardB && a.closest(".cards") === b.closest(".cards");
      const later = cardA && cardB && cardA.compareDocumentPosition(cardB) & 2;
      const harmless = oneHand && (a !== cardA || b === cardB || !later);
      if (!harmless && !a.contains(b) && meet(boxA, boxB)) faults.push(`${name(a)} on ${name(b)}`);
    }
  }
  const dock = document.getElementById("dock");
  const under = dock?.getBoundingClientRect().bottom + scrollY - innerHeight;
  if (document.title.includes("Your turn") && under > 1) faults.push("to move needs a scroll");
  return faults;
}"""


def faults_at_every_size(page, moment):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{moment}-{width}x{height}.png")
        yield from (f"{moment} at {width}x{height}: {fault}" for fault in page.evaluate(FAULTS))


def look(page, scene, moment):
    page.wait_for_function("v => felt.dataset.version >= v", arg=scene.view()["version"])
    return list(faults_at_every_size(page, moment))


def all_in(scene, name):
    *_, offer = scene.view(name)["you"]["prompt"]["offers"]
    amount = {"amount": offer["amount"]["max"]} if "amount" in offer else {}
    scene.move(name, offer["action"], **amount)


def test_nine_omaha_hands_and_a_board_are_clear_at_every_size(visit):
    terms = {"structure": "no-limit", "small_blind": 500, "big_blind": 1000}
    scene = Scene("omaha", terms=terms, min_buy_in=10_000, decide_seconds=99)
    guests = [new_player(f"a-rather-long-name-{n}", 10**6) for n in range(8)]
    for place, name in enumerate(["player1", *guests]):
        scene.sit(name, 80_000 - 8_025 * place)
    page = visit("player1", reduced_motion="reduce")
    page.goto(f"/tables/{scene.id}/")
    scene.act("deal")
    while len(scene.round["board"]) < 5 or scene.on_turn() != ["player1"]:
        name = scene.on_turn()[0]
        scene.move(name, scene.view(name)["you"]["prompt"]["offers"][1]["action"])
    faults = look(page, scene, "river")
    all_in(scene, "player1")
    while waiting := scene.on_turn():
        all_in(scene, waiting[0])
    faults += look(page, scene, "board")
    assert not faults, "\n".join(faults)


def test_nine_seats_with_side_pots_and_a_full_house_table_are_clear_at_every_size(visit):
    terms = {"ante": 1000, "max_bet": 90_000, "match_cap": 100, "max_raises": None}
    scene = Scene("baseball", terms=terms, min_buy_in=10_000, decide_seconds=99)
    guests = [new_player(f"a-rather-long-name-{n}", 10**6) for n in range(8)]
    for place, name in enumerate(["player1", *guests]):
        scene.sit(name, 80_000 - 8_025 * place)
    page = visit("player1", reduced_motion="reduce")
    page.goto(f"/tables/{scene.id}/")
    scene.act("deal")
    while scene.on_turn() != ["player1"]:
        all_in(scene, scene.on_turn()[0])
    faults = look(page, scene, "betting")
    while waiting := scene.on_turn():
        all_in(scene, waiting[0])
    assert len(scene.round["wins"]) > 3
    faults += look(page, scene, "showdown")

    page.goto(f"/rounds/{Round.objects.get().pk}/")
    expect(page.locator("#verdict")).to_contain_text("✓ Deal checked")
    faults += faults_at_every_size(page, "past")

    scene = Scene(players=["player1", *guests[:6]], bet_seconds=99, decide_seconds=99)
    page.goto(f"/tables/{scene.id}/")
    scene.act("deal")
    for name in guests[:6]:
        scene.move(name, "ante", amount=1250, bonus=100)
    faults += look(page, scene, "antes")
    scene.finish()
    faults += look(page, scene, "house")
    assert not faults, "\n".join(faults)

    page.locator(".says").evaluate("line => line.style.cssText = 'position: fixed; inset: 0'")
    assert page.evaluate(FAULTS), "the check must be able to fail"

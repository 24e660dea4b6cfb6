"""The pages' own scripts cut real tables, over a network that loses and reorders anything."""

import json
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from games.models import Round
from games.tables.players import moves, seats
from ledger.core.refusals import Refusal
from tests.conftest import need
from tests.support.cast import Scene, user

pytestmark = pytest.mark.integration

# The first letter of a page's name is its browser, whose tabs share their storage.
PAGES = ["a1", "a2", "b1"]


@pytest.fixture
def node():
    need("Node.js", shutil.which("node"))
    script = Path(__file__).with_name("browsers.mjs")
    command = ["node", "--no-warnings", "--experimental-vm-modules", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


class Devices:
    """One player's pages at a table, and the requests and answers that are on their way."""

    def __init__(self, node, game, seed=0):
        self.scene, self.player = Scene(game, ["player1", "player2"], 20_000), user("player1")
        self.node, self.luck, self.requests, self.answers = node, Random(seed), [], []
        for page in PAGES:
            self.reload(page)

    def call(self, page, *call):
        self.node.stdin.write(json.dumps([page, *call]).encode() + b"\n")
        self.node.stdin.flush()
        said = json.loads(self.node.stdout.readline())
        self.requests += [(page, request) for request in said["sent"]]
        return said["result"]

    def see(self, page):
        self.call(page, "see", self.scene.view("player1"))

    def reload(self, page):
        self.call(page, "open", page[0])
        self.see(page)

    def arrive(self, page, request):
        with suppress(Refusal):
            if request["type"] == "cut":
                views = seats.set_cut(self.scene.id, self.player, **request["body"])
            else:
                ante = request["body"] | {"action": "ante", "amount": 500}
                views = moves.make_move(self.scene.id, self.player.pk, ante)
            self.answers.append((page, "answer", request["id"], views.seen_by(self.player.pk)))

    def deliver(self):
        while self.requests:
            self.arrive(*self.requests.pop(0))
            self.call(*self.answers.pop())

    def do_anything(self):
        """A request may arrive twice, late or never. An answer may come late, or be lost."""
        luck, page = self.luck, self.luck.choice(PAGES)
        kinds = {"arrive": 8, "answer": 6, "type": 5, "see": 4, "ante": 2, "reload": 1, "fill": 1}
        match luck.choices([*kinds, "sit again"], [*kinds.values(), 0.3])[0]:
            case "arrive" if self.requests:
                self.arrive(*luck.choice(self.requests[-4:]))
            case "answer" if self.answers:
                *answer, view = self.answers.pop(-luck.randint(1, min(len(self.answers), 3)))
                self.call(*answer, view if luck.random() < 0.7 else None)
            case "type":
                standing = self.scene.view("player1")["you"]["cut"] or ""
                self.call(page, "type", luck.choice(["lucky", "lucky", "seven", "", standing]))
            case "see":
                self.see(page)
            case "ante":
                self.call(page, "ante")
            case "reload":
                self.reload(page)
            case "fill":
                self.call(page, "fillStorage", luck.random() < 0.4)
            case "sit again" if self.scene.view()["next_deck"]:
                stack = self.scene.stacks()["player1"]
                self.scene.leave("player1")
                self.scene.sit("player1", stack)

    def play_a_round(self, most=30):
        """Return the round's commitment, and the player's cut that it used."""
        for stage in (lambda: self.scene.act("deal"), self.scene.finish):
            # Cuts count between rounds of poker, and with the ante in Asian Stud.
            view = self.scene.view()
            steps = most if view["poker"] == bool(view["next_deck"]) else min(most, 3)
            for page in self.luck.sample(PAGES, 2) if steps else ():
                self.see(page)
                self.call(page, "ante")
            for _ in range(steps):
                self.do_anything()
            stage()
        ended = Round.objects.get(pk=self.scene.round["id"])
        return ended.commitment, ended.cuts.get("1")

    def verdicts(self, commitment, used):
        """Of each open page, and of a past round's page in each browser."""
        for browser in "ab":
            self.call(browser, "open", browser)
        return {page: self.call(page, "verdict", commitment, used) for page in [*PAGES, *"ab"]}


@pytest.mark.parametrize(
    ("game", "seed"),
    [("as-nas", 1), pytest.param("as-nas", 2, marks=pytest.mark.slow), ("asian-stud", 3)],
)
def test_only_a_house_that_drops_or_swaps_a_cut_is_accused(sqlite, node, game, seed):
    devices, honest, cheating = Devices(node, game, seed), Counter(), Counter()
    for _ in range(20):
        commitment, used = devices.play_a_round()
        honest.update(devices.verdicts(commitment, used).values())
        for forged in (None, "the house's choice"):
            cheating[forged] += "accuses" in devices.verdicts(commitment, forged).values()
    assert set(honest) == {"own", "unknown"}
    assert cheating[None] == cheating["the house's choice"] >= 5


def test_typed_words_replace_only_the_pages_own_random_cut(sqlite, node):
    devices = Devices(node, "as-nas")
    devices.deliver()
    first = devices.scene.view("player1")["you"]["cut"]
    for page, words in [("b1", "theirs"), ("a1", "lucky"), ("a1", "seven")]:
        devices.call(page, "type", words)
        devices.deliver()
    commitment, used = devices.play_a_round(most=0)
    assert used == "lucky"
    for forged in (first, "seven", None):
        verdicts = devices.verdicts(commitment, forged)
        assert {page for page in verdicts if verdicts[page] == "accuses"} == {"a1", "a2", "a"}


def test_a_promise_whose_answer_was_lost_is_learned_from_the_next_view(sqlite, node):
    devices = Devices(node, "as-nas")
    devices.arrive(*devices.requests[0])
    devices.see("a1")
    commitment, used = devices.play_a_round(most=0)
    assert [devices.verdicts(commitment, cut)["a"] for cut in (used, None)] == ["own", "accuses"]

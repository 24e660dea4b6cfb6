"""What a player is told of time-outs, missed rounds, cash-outs and purchases."""

import pytest

from games.models import Table, VoidRequest
from games.tables.staff import voids
from ledger.controls import approvals, holds
from tests.support.cast import Scene, user

pytestmark = pytest.mark.usefixtures("sqlite")


def test_a_time_out_stays_in_the_players_view_until_they_move(clock):
    scene = Scene("as-nas", ["player1", "player2"], decide_seconds=10)
    Table.objects.update(button=1)
    scene.act("deal")
    clock.pass_(10)
    scene.move("player2", "bet", amount=100)
    you = scene.view("player1")["you"]
    assert (you["timed_out"], you["prompt"]["default"]) == ("check", "fold")
    scene.move("player1", "call")
    assert scene.view("player1")["you"]["timed_out"] is None


def test_missed_rounds_are_summed_and_the_latest_are_listed(api, clock):
    scene = Scene(players=["player1"], bet_seconds=10, decide_seconds=10)
    scene.play()
    before = scene.stacks()["player1"]
    scene.play()
    scene.act("deal")
    clock.pass_(10)
    for ending in ("void", "time-out"):
        scene.act("deal")
        scene.move("player1", "ante", amount=500)
        if ending == "void":
            void = voids.ask(user("dealer"), scene.round["id"], "A misdeal")
            approvals.decide(VoidRequest, user("supervisor"), void.pk, True)
        else:
            clock.pass_(10)
    line = f"GET tables/{scene.id}/missed/?after=1&until=5"
    told = api("player1", line).json()
    assert (told["count"], told["net"]) == (4, scene.stacks()["player1"] - before)
    assert [(each["status"], each["net"], each["timed_out"]) for each in told["rounds"]] == [
        ("finished", 0, True),
        ("void", 0, False),
        ("finished", -500, True),
    ]
    assert api("player2", line).json() == {"count": 0, "net": 0, "rounds": []}


def test_a_cash_out_into_held_funds_is_told_as_held(api):
    scene = Scene(players=["player1"])
    scene.leave("player1")
    line = f"GET tables/{scene.id}/leave/"
    assert api("player1", line).json()["held"] == 0
    holds.place(user("supervisor"), user("player1"), "A review")
    assert api("player1", line).json()["held"] == 10_000


def test_a_purchase_is_found_by_its_key_and_only_by_its_buyer(api):
    scene = Scene(players=["player1"])
    line = f"GET tables/{scene.id}/purchase/?key=k"
    assert api("player1", line).json() == {"status": "none", "amount": 0}
    api("player1", f"POST tables/{scene.id}/top-up/", {"amount": 700}, key="k")
    assert api("player1", line).json() == {"status": "bought", "amount": 700}
    assert api("player2", line).json()["status"] == "none"

"""Who posts which blind as players come and go, and the time bank."""

from datetime import timedelta
from random import Random

import pytest
from django.utils import timezone

from games.models import Round, Table, VoidRequest
from games.rules.record import replay
from games.tables.engine.locking import locked
from games.tables.history import load_record
from games.tables.players import moves, seats
from games.tables.staff import setup, voids
from ledger.controls import approvals
from ledger.core.refusals import Refusal
from tests.support.cast import Scene, new_player, user

pytestmark = pytest.mark.usefixtures("either_database")


def table_of(count):
    """Named for their seats, with gaps between. The last round's big blind was the first seat."""
    scene = Scene("holdem")
    for number in range(1, 2 * count, 2):
        scene.sit(new_player(f"s{number}", 10**6), 5000, number)
    while deal(scene)["big"] != "s1":
        pass
    return scene


def deal(scene, finish=True):
    """Who had the button and posted what, and who was dealt in. All fold."""
    scene.act("deal")
    dealt = Round.objects.latest("pk")
    while finish and (waiting := scene.on_turn()):
        scene.move(waiting[0], "fold")
    roles = {s["posts"].split("_")[0]: s["name"] for s in dealt.seats if "posts" in s}
    roles["button"] = next(s["name"] for s in dealt.seats if s["seat"] == dealt.button)
    return roles | {"in": " ".join(seat["name"] for seat in dealt.seats)}


def sit_out(scene, name, out=True):
    seats.set_sitting_out(scene.id, user(name), out)


def test_a_newcomer_waits_for_the_big_blind_or_posts_it():
    scene = table_of(3)
    scene.sit(new_player("waiter"), 5000, 6)
    scene.sit(new_player("poster"), 5000, 4)
    assert [s["name"] for s in scene.view()["seats"] if s["waits_for_blind"]] == [
        "poster",
        "waiter",
    ]
    seats.set_posting(scene.id, user("poster"), True)
    everyone = {"button": "s5", "small": "s1", "big": "s3", "in": "s1 s3 poster s5"}
    assert deal(scene) == everyone | {"entry": "poster"}
    stacks = replay(load_record(Round.objects.latest("pk"))).result["stacks"]
    assert stacks == {str(seat["seat"]): seat["stack"] for seat in scene.round["seats"]}
    assert [deal(scene)["big"] for _ in range(3)] == ["poster", "s5", "waiter"]


def test_one_who_sits_out_past_the_big_blind_waits_a_lap_for_it():
    scene = table_of(3)
    sit_out(scene, "s3")
    assert deal(scene) == {"button": "s1", "small": "s1", "big": "s5", "in": "s1 s5"}
    sit_out(scene, "s3", False)
    assert deal(scene)["in"] == "s1 s5"
    assert deal(scene) == {"button": "s5", "small": "s1", "big": "s3", "in": "s1 s3 s5"}


def test_the_small_blind_is_dead_when_its_player_has_gone_and_a_new_seat_does_not_pay_again():
    scene = table_of(4)
    stack = scene.stacks()["s1"]
    scene.leave("s1")
    scene.sit("s1", stack, 2)
    assert deal(scene) == {"button": "s7", "big": "s3", "in": "s3 s5 s7"}


def miss_the_small_blind(scene):
    """Return once s1, who missed it, has come back and the button has passed them."""
    sit_out(scene, "s1")
    deal(scene)
    sit_out(scene, "s1", False)
    assert "s1" not in deal(scene)["in"]
    seats.set_posting(scene.id, user("s1"), True)


def test_missing_only_the_small_blind_costs_a_dead_small_blind():
    scene = table_of(5)
    miss_the_small_blind(scene)
    before = scene.stacks()["s1"]
    assert scene.view("s1")["you"]["blind_to_post"] == 50
    assert deal(scene, finish=False)["dead"] == "s1"
    assert (scene.stacks()["s1"], scene.view("s1")["you"]["blind_to_post"]) == (before - 50, 0)
    scene.move("s9", "fold")
    assert scene.view("s1")["you"]["prompt"]["offers"][1]["cost"] == 100


def test_a_void_returns_a_dead_blind_and_it_is_posted_again():
    scene = table_of(5)
    miss_the_small_blind(scene)
    before = deal(scene, finish=False)
    asked = voids.ask(user("dealer"), scene.round["id"], "Misdeal")
    approvals.decide(VoidRequest, user("supervisor"), asked.pk, True)
    assert scene.view("s1")["you"]["blind_to_post"] == 50
    assert deal(scene) == before


def test_missing_the_big_blind_as_well_costs_the_big_blind():
    scene = table_of(3)
    sit_out(scene, "s1")
    costs = [deal(scene) and scene.view("s1")["you"]["blind_to_post"] for _ in range(3)]
    assert costs == [50, 50, 100]


def test_a_player_may_play_on_until_their_big_blind_and_then_sit_out():
    scene = table_of(4)
    seats.set_options(scene.id, user("s5"), sit_out_at_big_blind=True)
    for out in (True, False):  # As a reminder does.
        sit_out(scene, "s5", out)
    assert deal(scene)["in"] == "s1 s3 s5 s7"
    assert deal(scene) == {"button": "s1", "small": "s3", "big": "s7", "in": "s1 s3 s7"}
    you = scene.view("s5")["you"]
    assert (you["sitting_out"]["code"], you["sit_out_at_big_blind"]) == ("asked", False)


def test_heads_up_no_round_starts_when_the_big_blind_sits_out():
    scene = table_of(2)
    seats.set_options(scene.id, user("s3"), sit_out_at_big_blind=True)
    with pytest.raises(Refusal, match="2 or more players"):
        scene.act("deal")
    sit_out(scene, "s3", False)
    assert deal(scene)["big"] == "s3"


def test_a_void_round_s_blinds_are_posted_again():
    scene = table_of(3)
    before = deal(scene, finish=False)
    asked = voids.ask(user("dealer"), scene.round["id"], "Misdeal")
    approvals.decide(VoidRequest, user("supervisor"), asked.pk, True)
    assert deal(scene) == before


def test_however_players_come_and_go_the_big_blind_is_neither_dodged_nor_paid_twice():
    scene, luck = table_of(4), Random(3)
    names, last, free = ["s1", "s3", "s5", "s7"], None, dict.fromkeys(["s1", "s3", "s5", "s7"], 0)
    for _ in range(60):
        name, sitting = luck.choice(names), {s["name"]: s for s in scene.view()["seats"]}
        if sitting[name]["sitting_out"] or luck.random() < 0.4:
            enough = sum(not seat["sitting_out"] for seat in sitting.values()) > 3
            sit_out(scene, name, enough)
        elif luck.random() < 0.4:
            scene.leave(name)
            empty = sorted(set(range(1, 10)) - {seat["seat"] for seat in sitting.values()})
            scene.sit(name, max(sitting[name]["stack"], 4000), luck.choice(empty))
        roles = deal(scene)
        assert roles["big"] != last
        last = roles["big"]
        for name in roles["in"].split():
            free[name] = 0 if name == last else free[name] + 1
        assert max(free.values()) <= 5


def test_the_time_bank_adds_to_one_turn_and_keeps_what_is_not_used():
    scene = table_of(2)
    deal(scene, finish=False)
    (name,), clock = scene.on_turn(), Table.objects.filter(pk=scene.id)
    turn, before = scene.asked(name).values(), clock.get().deadline
    with pytest.raises(Refusal, match="not yours"):
        moves.use_time_bank(scene.id, user({"s1": "s3", "s3": "s1"}[name]).pk, *turn)
    for _ in range(2):
        moves.use_time_bank(scene.id, user(name).pk, *turn)
    assert clock.get().deadline - before == timedelta(seconds=30)
    with locked(scene.id) as state:
        state.table.deadline = timezone.now() + timedelta(seconds=20.9)
    scene.move(name, "fold")
    left = scene.view(name)["you"]["time_bank"]
    assert 10 < left <= 20
    deal(scene)
    assert scene.view(name)["you"]["time_bank"] == left + 2


def test_a_notice_ends_at_a_table_whose_stored_terms_lack_a_newer_term():
    scene = Scene("as-nas", ["player1", "player2"])
    setup.change_table(user("dealer"), scene.id, {"terms": {"ante": 50}})
    earlier = timezone.now() - timedelta(minutes=1)
    Table.objects.filter(pk=scene.id).update(terms={"ante": 50}, terms_changed_at=earlier)
    scene.play()
    assert scene.view()["terms_notice"] == ""

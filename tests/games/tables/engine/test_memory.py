"""A process goes on from the state that its last move left, and nobody can tell."""

import json
from copy import deepcopy
from random import Random
from types import SimpleNamespace

import pytest

from games.models import Round
from games.rules.record import replay
from games.rules.registry import GAMES
from games.tables import history
from games.tables.engine import archives, memory, rounds, saving
from games.tables.live.viewers import patch
from games.tables.players import seats
from ledger.core.refusals import Refusal
from ledger.models import User
from tests.benchmarks.policy import ordinary_move
from tests.support.cast import PLAYERS, Scene, user
from tests.support.patches import apply_patch


@pytest.fixture
def replays(monkeypatch):
    counted, real = [], rounds.replay
    monkeypatch.setattr(rounds, "replay", lambda *args: counted.append(1) or real(*args))
    return counted


@pytest.mark.parametrize("game", GAMES)
def test_its_views_its_patches_and_its_stored_steps_are_as_if_loaded(either_database, clock, game):
    scene, luck = Scene(game, PLAYERS), Random(1)
    for _ in range(2):
        scene.act("deal")
        while waiting := scene.on_turn():
            before = scene.view(name := waiting[0])
            views = scene.move(name, **ordinary_move(before["you"]["prompt"], luck))
            after = json.loads(views.json_for(user(name).pk))
            assert after == json.loads(json.dumps(scene.view(name)))
            before = json.loads(json.dumps(before))
            assert apply_patch(deepcopy(before), patch(before, after)) == after
    for ended in Round.objects.all():
        stored = archives.load(ended).events
        assert stored == replay(history.load_record(ended)).play.felt.events


def test_a_round_is_replayed_only_by_a_process_that_does_not_have_it(either_database, replays):
    scene = Scene("as-nas", PLAYERS)
    scene.act("deal")
    replays.clear()
    scene.move(scene.on_turn()[0], "check")
    assert not replays
    memory._states.clear()
    for _ in range(2):
        scene.move(scene.on_turn()[0], "check")
    assert len(replays) == 1


def test_a_move_from_stale_memory_keeps_what_another_process_changed(either_database, monkeypatch):
    scene = Scene("as-nas", PLAYERS)
    scene.act("deal")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(memory, "_states", {})
        seats.set_sitting_out(scene.id, user("player1"), True)
    assert scene.move(scene.on_turn()[0], "check").public["seats"][0]["sitting_out"]


def test_a_move_that_is_rolled_back_is_forgotten(either_database, monkeypatch):
    scene = Scene("as-nas", PLAYERS)
    scene.act("deal")
    scene.move(scene.on_turn()[0], "check")
    (name,) = scene.on_turn()

    def refuse(state, **options):
        raise Refusal("failed", "After the move was played, and before it was saved.")

    with monkeypatch.context() as broken:
        broken.setattr(saving, "finish", refuse)
        with pytest.raises(Refusal):
            scene.move(name, "bet", amount=200)
    assert scene.id not in memory._states
    assert scene.move(name, "check").public["round"]["middle"] == scene.round["middle"]


def test_an_ante_is_checked_against_the_players_standing_as_it_is_now(either_database):
    scene = Scene("asian-stud", PLAYERS)
    scene.act("deal")
    scene.move("player1", "ante", amount=500)
    User.objects.filter(username="player2").update(suspended=True)
    with pytest.raises(Refusal, match="suspended"):
        scene.move("player2", "ante", amount=500)


def test_a_table_is_forgotten_once_it_has_been_idle_for_a_minute(sqlite, monkeypatch):
    seconds = 0
    monkeypatch.setattr(memory, "time", SimpleNamespace(monotonic=lambda: seconds))
    busy, idle = Scene(), Scene()
    seconds = memory.IDLE_SECONDS
    busy.sit("player1")
    assert memory._states.keys() == {busy.id, idle.id}
    seconds += 1
    busy.sit("player2")
    assert memory._states.keys() == {busy.id}

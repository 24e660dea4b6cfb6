import re
import signal

import httpx

from games.demo import practice
from games.floor.players import watchers
from ledger.models import House
from tests.support import servers
from tests.support.cast import Scene


def test_installed_from_a_wheel_the_demo_plays_stops_and_carries_on(installed, tmp_path):
    def files():
        return {path for path in installed.rglob("*") if "__pycache__" not in path.parts}

    before = files()
    env, command = servers.environment(tmp_path / "data"), (installed / "bin/casino", "demo")
    with servers.Web(env, tmp_path / "log", command, cwd=tmp_path) as demo:
        password = re.search(r"player1 +(\S+)", demo.output())[1]
        client = httpx.Client(base_url=demo.url, trust_env=False, timeout=30)
        for path in ("/healthz", "/sign-in/", "/static/games/js/table.js", "/api/v1/docs/"):
            assert client.get(path).status_code == 200
        made = client.post("/api/v1/tokens/", json={"username": "player1", "password": password})
        client.headers["Authorization"] = f"Bearer {made.json()['token']}"

        def round_seen():
            return client.get("/api/v1/tables/3/").json()["round"]

        def ended():
            return (shown := round_seen()) and shown["status"] == "finished" and shown

        first = servers.wait_for(ended, "practice players to finish a round for a watcher", 90)
        assert client.get("/api/v1/tables/1/").json()["seats"] == []
        assert demo.stop(signal.SIGINT) == 0
        demo.start()
        assert round_seen()["id"] >= first["id"]
    assert "ERROR" not in demo.output()
    assert files() == before
    assert (tmp_path / "data/casino.sqlite3").exists()


def test_practice_players_keep_a_person_company_leave_a_seat_free_and_then_go(sqlite, clock):
    scene = Scene("as-nas", ["player1"], capacity=4)
    assert practice.tables_to_attend(clock.now) == []
    House.objects.update(is_demo=True)

    def attend():
        for table_id in practice.tables_to_attend(clock.now):
            practice.attend(table_id)
        return [seat["practice"] for seat in scene.view()["seats"]]

    assert attend() == [False, True, True]
    scene.leave("player1")
    assert attend() == []
    watchers.note_watchers([scene.id])
    assert attend() == [True] * 3
    clock.jump(13)
    assert (attend(), practice.tables_to_attend(clock.now)) == ([], [])

"""What the house assumes of PostgreSQL, Redis and its own threads when one of them stalls."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from django.db import connection
from django.utils import timezone
from kombu.exceptions import OperationalError
from kombu.utils import functional

from casino import asgi, database, heartbeat
from casino.celery import app
from games.floor import pulse
from games.models import Outage, Table

from ..conftest import connected_to
from ..support import cast, servers


def test_a_process_frozen_on_a_tables_lock_costs_no_turn(postgres, api):
    pulse.beat()
    scene = cast.Scene(players=["player1"], bet_seconds=3)
    scene.act("deal")
    ante = scene.asked("player1") | {"action": "ante", "amount": scene.view()["terms"]["min_ante"]}
    chores = heartbeat.start()
    frozen = psycopg.connect(postgres, **connection.settings_dict["OPTIONS"])
    try:
        frozen.execute("SELECT 1 FROM games_table FOR NO KEY UPDATE")
        # The deadline passes while the move waits, and it is sent again as a page would.
        answers = (api("player1", f"POST tables/{scene.id}/moves/", ante) for _ in range(3))
        answer = next(answer for answer in answers if answer.status_code != 503)
    finally:
        frozen.close()
        for chore in chores:
            chore.stopping.set()
            chore.join()
    assert answer.status_code == 200, answer.json()
    assert len(answer.json()["you"]["cards"]) == 5


def test_only_the_houses_own_stalled_writers_make_an_outage(postgres, monkeypatch):
    monkeypatch.setattr(pulse, "_STALL", timedelta())
    monkeypatch.setattr(pulse, "LONGEST_GAP", timedelta(hours=1))
    pulse.beat()
    before = Outage.objects.count()
    for name, outages in (("psql", 0), ("feltbook", 1)):
        with psycopg.connect(postgres, application_name=name) as stalled:
            stalled.execute("SELECT 1 FROM ledger_house FOR UPDATE")
            pulse.beat()
        assert Outage.objects.count() - before == outages


def test_a_beat_waits_behind_requests_that_hold_every_thread(settings):
    release = threading.Event()
    for _ in range(settings.CASINO_THREADS):
        asgi._http.threads.submit(release.wait)

    async def queue():
        waiting = asyncio.ensure_future(asgi._queue())
        done, _ = await asyncio.wait([waiting], timeout=0.1)
        release.set()
        await waiting
        return done

    # On a thread of its own, since a browser test may have left a loop running on this one.
    with ThreadPoolExecutor(1) as elsewhere:
        assert not elsewhere.submit(asyncio.run, queue()).result()


def test_a_web_process_wakes_only_the_tables_that_the_workers_neglect(sqlite, clock):
    scene = cast.Scene(players=["player1"], pace="auto", gap_seconds=5)
    clock.jump(6)
    heartbeat.wake_neglected_tables()
    assert scene.round is None
    clock.jump(2)
    heartbeat.wake_neglected_tables()
    assert scene.round["status"] == "live"


def test_workers_and_beat_try_redis_again_each_second(monkeypatch):
    monkeypatch.setattr(functional, "sleep", lambda seconds: None)
    waits, nobody = [], f"redis://127.0.0.1:{servers.free_port()}/0"
    with app.connection_for_read(nobody) as broker, pytest.raises(OperationalError):
        broker.ensure_connection(lambda error, seconds: waits.append(seconds), 6)
    assert waits == [1] * 6


def test_options_in_the_database_url_add_to_the_time_outs():
    described = database.described_by("postgres://h/name?options=-c%20search_path%3Dx", Path())
    assert "idle_in_transaction_session_timeout" in described["OPTIONS"]["options"]
    assert described["OPTIONS"]["options"].endswith("-c search_path=x")


def test_health_names_the_most_overdue_table(sqlite, client):
    first, second = cast.Scene(), cast.Scene()
    assert client.get("/healthz").json()["most_overdue"] is None
    for scene, seconds in ((first, 20), (second, 60)):
        Table.objects.filter(pk=scene.id).update(due_at=timezone.now() - timedelta(seconds=seconds))
    answer = client.get("/healthz")
    assert (answer.status_code, answer.json()["most_overdue"]["table"]) == (503, second.id)


def test_health_wants_a_sweep_when_workers_run_apart(sqlite, redis_server, client, settings):
    settings.REDIS_URL = redis_server.url
    assert client.get("/healthz").status_code == 503
    pulse.note_sweep(timezone.now())
    assert client.get("/healthz").status_code == 200


def test_health_and_metrics_report_a_database_that_is_away(client, settings, django_db_blocker):
    settings.CASINO_METRICS_TOKEN = "token"
    with connected_to(f"postgres://house@127.0.0.1:{servers.free_port()}/x", django_db_blocker):
        health = client.get("/healthz")
        metrics = client.get("/metrics", headers={"Authorization": "Bearer token"})
    assert (health.status_code, health.json()["database"]) == (503, "down")
    assert 'feltbook_up{store="database"} 0.0' in metrics.text

"""What the house assumes of PostgreSQL, Redis and its own threads when one of them stalls."""

import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from kombu.exceptions import OperationalError
from kombu.utils import functional

from casino.celery import app
from casino.config import services
from casino.config import services as redis_config
from casino.server import heartbeat, lanes
from games import tasks
from games.models import Table
from games.tables.engine import outages

from ..conftest import connected_to, need
from ..support import cast, servers


def test_a_worker_does_not_wait_for_a_locked_table(postgres, clock):
    locked, free = (cast.Scene(players=["player1"], pace="auto", gap_seconds=1) for _ in range(2))
    clock.jump(5)
    with psycopg.connect(postgres) as holder:
        holder.execute("SELECT 1 FROM games_table WHERE id = %s FOR UPDATE", [locked.id])
        tasks.wake(locked.id)
        heartbeat.wake_neglected_tables()
    assert (locked.round, free.round["status"]) == (None, "live")


def test_celery_checks_the_certificate_of_redis(tmp_path):
    need("Redis", shutil.which("redis-server"))
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem".split(),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    redis, port = servers.Redis(tmp_path), servers.free_port()
    redis.command += f"--tls-port {port} --tls-auth-clients no".split()
    redis.command += "--tls-cert-file cert.pem --tls-key-file key.pem".split()

    def complaint(host, options=""):
        env = servers.environment(tmp_path, REDIS_URL=f"rediss://{host}:{port}/0{options}")
        script = "from casino.celery import app; app.connection_for_write().connect()"
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=env, cwd=servers.ROOT, capture_output=True).stderr

    trusting = f"?ssl_ca_certs={tmp_path / 'cert.pem'}"
    with redis:
        assert b"CERTIFICATE_VERIFY_FAILED" in complaint("localhost")
        assert b"CERTIFICATE_VERIFY_FAILED" in complaint("127.0.0.1", trusting)
        assert complaint("localhost", trusting) == b""


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://h/0?socket_timeout=1", "no option 'socket_timeout'"),
        ("redis://h/0?ssl_cert_reqs=none", "no option 'ssl_cert_reqs'"),
        ("rediss://h/0?ssl_cert_reqs=maybe", "must be required or"),
        ("rediss://h/0?ssl_ca_certs=/no/such.pem", "a path that exists"),
    ],
)
def test_an_option_that_would_crash_a_worker_is_refused_by_name(url, cause):
    with pytest.raises(ImproperlyConfigured, match=cause):
        redis_config.checked_redis_url(url)


def test_nginx_waits_longer_than_a_held_up_table_takes_to_answer():
    options = services.database("postgres://h/name", Path())["OPTIONS"]["options"]
    answered = lanes.HELD_UP_SECONDS + int(re.search(r"lock_timeout=(\d+)s", options)[1])
    config = (servers.ROOT / "deploy/nginx.conf").read_text()
    assert int(re.search(r"/moves/.*?proxy_read_timeout (\d+)s", config, re.DOTALL)[1]) > answered


def test_expired_sessions_are_deleted_and_others_kept(sqlite, signed_in, clock):
    signed_in("player1")
    clock.jump(3600)
    client = signed_in("player2")
    tasks.clear_expired()
    assert [kept.get_decoded() for kept in Session.objects.all()] == [dict(client.session.items())]
    assert tasks.clear_expired.name in [each["task"] for each in app.conf.beat_schedule.values()]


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
    described = services.database("postgres://h/name?options=-c%20search_path%3Dx", Path())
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
    outages.note_sweep(timezone.now())
    assert client.get("/healthz").status_code == 200


def test_health_and_metrics_report_a_database_that_is_away(client, settings, django_db_blocker):
    settings.CASINO_METRICS_TOKEN = "token"
    with connected_to(f"postgres://house@127.0.0.1:{servers.free_port()}/x", django_db_blocker):
        health = client.get("/healthz")
        metrics = client.get("/metrics", headers={"Authorization": "Bearer token"})
    assert (health.status_code, health.json()["database"]) == (503, "down")
    assert 'feltbook_up{store="database"} 0.0' in metrics.text

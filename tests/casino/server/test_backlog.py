"""Real workers and a real beat, on Redis."""

import json
import subprocess
import time
from datetime import timedelta

import pytest
import redis
from django.utils import timezone

from casino.celery import app
from ledger.models import Alert, WalletCall
from tests.support import servers
from tests.support.cast import Scene
from tests.support.operators import Partner
from tests.support.wallets import FUNDS, Wallet

# The wake-up of table 0 holds the worker's only thread until the test lets it go.
WATCHED_WORKER = """
import json, os, redis
from celery import signals
from games.tables.engine import clocks
store = redis.Redis.from_url(os.environ["REDIS_URL"], socket_timeout=60)
clocks.is_due = lambda table_id, now: table_id == 0 and not store.blpop("thaw")

@signals.task_received.connect
def received(request, **_):
    store.rpush("received", json.dumps([request.name, *request.args]))

@signals.task_prerun.connect
def started(task, args, **_):
    store.rpush("started", json.dumps([task.name, *args]))

call_command("worker", "clocks")
"""
FLOOD = """
from casino.celery import app
for _ in range(20):
    for entry in app.conf.beat_schedule.values():
        app.send_task(entry["task"], queue="clocks", expires=600)
    for table_id in (0, 1, 2):
        app.send_task("games.wake", [table_id], expires=600)
app.send_task("games.wake", [1], countdown=600)
app.send_task("games.wake", [3], expires=1)
app.send_task("games.wake", [4], expires=1)
app.send_task("games.wake", [4], expires=600)
app.send_task("games.wake", [5])
app.send_task("games.wake", [6], countdown=600)
"""
QUICK_BEAT = """
from datetime import timedelta
from casino.celery import app
from casino.server import backlog
backlog.LONGEST_QUEUE = 10
for entry in app.conf.beat_schedule.values():
    entry["schedule"].run_every = timedelta(seconds=0.3)
    entry["options"]["expires"] = 600
call_command("beat")
"""


def python(script):
    setup = "import django; django.setup(); from django.core.management import call_command"
    return [servers.MANAGE[0], "-c", f"{setup}\n{script}"]


@pytest.fixture
def store(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield client


@pytest.fixture
def options(sqlite, redis_server, house_env):
    more = {"CASINO_THREADS": 1, "DJANGO_SETTINGS_MODULE": "casino.settings"}
    return {"env": house_env(sqlite, REDIS_URL=redis_server.url, **more), "cwd": servers.ROOT}


def test_of_the_tasks_that_wait_for_a_thread_no_copy_and_no_expired_one_runs(
    store, options, tmp_path
):
    def tasks(event):
        return [tuple(json.loads(line)) for line in store.lrange(event, 0, -1)]

    hold = """
import os, time, redis
from casino.celery import app
app.send_task("games.wake", [0])
while not redis.Redis.from_url(os.environ["REDIS_URL"]).llen("started"):
    time.sleep(0.05)
"""
    with servers.Process(python(WATCHED_WORKER), tmp_path / "log", **options) as worker:
        subprocess.run(python(hold + FLOOD), check=True, timeout=120, **options)
        servers.wait_for(lambda: ("games.wake", 6) in tasks("received"))
        time.sleep(1)  # Until the wake-up of table 3 has expired.
        store.rpush("thaw", 1, 1)
        servers.wait_for(lambda: ("games.wake", 5) in tasks("started"))
    periodic = dict.fromkeys((entry["task"],) for entry in app.conf.beat_schedule.values())
    # Table 0 is woken again, since its first wake-up had started before the copies came.
    wake_ups = [("games.wake", table_id) for table_id in (0, 0, 1, 2, 4, 5)]
    assert tasks("started") == [wake_ups[0], *periodic, *wake_ups[1:]]
    assert "ERROR" not in worker.output()


def test_the_clocks_worker_alone_raises_the_alert_and_the_wallets_worker_alone_pays(
    store, redis_server, options, tmp_path
):
    def process(name, command):
        return servers.Process(command, tmp_path / name, **options)

    waiting = Alert.objects.filter(kind="wallet", resolved_at=None)
    with Wallet() as wallet, process("beat", python(QUICK_BEAT)) as beat:
        ada = Partner("Acme", wallet).launch()
        ada.sit(scene := Scene())
        ada.leave(scene)
        WalletCall.objects.pending().update(created_at=timezone.now() - timedelta(minutes=6))
        with process("clocks", [*servers.MANAGE, "worker", "clocks"]):
            servers.wait_for(waiting.exists, "the alert", 90)
        # By the time the clocks queue has filled, beat has passed over the wallets queue again.
        servers.wait_for(lambda: store.llen("clocks") >= 10 and store.llen("wallets") >= 10)
        assert (store.llen("wallets"), store.llen("exports"), ada.funds) == (10, 10, FUNDS - 10_000)
        with process("wallets", [*servers.MANAGE, "worker", "wallets"]):
            servers.wait_for(lambda: not waiting.exists(), "the alert to close", 90)
        assert (ada.funds, beat.output()) == (FUNDS, "")
        redis_server.stop()
        servers.wait_for(beat.output, "beat to miss Redis")
        redis_server.start()
        servers.wait_for(lambda: store.llen("wallets"), "beat to go on")

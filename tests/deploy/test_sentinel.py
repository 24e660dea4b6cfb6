"""Redis under Sentinel, and the sweep's shares."""

import asyncio
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import redis
from django.core.exceptions import ImproperlyConfigured

from casino.config import services as config
from casino.server import monitoring
from games import redis_clients

from ..support import neighbours, servers

AWAY = [redis.RedisError]


def test_every_client_follows_the_master(sqlite, redis_server, tmp_path, settings, rf):
    port = urlsplit(redis_server.url).port
    (folder := tmp_path / "replica").mkdir()
    replica = servers.Redis(folder)
    replica.command += ["--replicaof", "127.0.0.1", str(port)]
    redis.Redis.from_url(redis_server.url).config_set("repl-diskless-sync-delay", 0)

    async def heard():
        async with redis_clients.for_listening() as client, client.pubsub() as pubsub:
            await pubsub.subscribe("news")
            await pubsub.get_message(timeout=10)
            redis_clients.shared().publish("news", "a move")
            return (await pubsub.get_message(timeout=10))["data"]

    with ExitStack() as stack:
        second = redis.Redis.from_url(stack.enter_context(replica).url)
        servers.wait_for(lambda: second.info()["master_link_status"] == "up")
        sentinel = stack.enter_context(neighbours.Sentinel(tmp_path, port, "pass@word"))
        servers.wait_for(sentinel.replicas, ignoring=AWAY)
        hosts = f"127.0.0.1:{servers.free_port()},127.0.0.1:{sentinel.port}"
        url = config.checked_redis_url(
            f"redis+sentinel://{hosts}/house/0?sentinel_password=pass%40word"
        )
        settings.REDIS_URL, settings.REDIS_SENTINELS = url, config.sentinels(url)
        assert asyncio.run(heard()) == b"a move"
        settings.CASINO_METRICS_TOKEN = "token"
        shown = monitoring.metrics(
            rf.get("/metrics", headers={"Authorization": "Bearer token"})
        ).text
        lost, alive = hosts.split(",")
        assert {
            f'feltbook_sentinel_up{{sentinel="{lost}"}} 0.0',
            f'feltbook_sentinel_up{{sentinel="{alive}"}} 1.0',
            'feltbook_replicas{store="redis"} 1.0',
        } <= set(shown.splitlines())
        redis_server.stop()
        servers.wait_for(lambda: redis_clients.shared().set("after", 1), ignoring=AWAY)
        assert (second.get("after"), asyncio.run(heard())) == (b"1", b"a move")
        script = "from casino.celery import app; app.send_task('games.sweep')"
        env = servers.environment(tmp_path, REDIS_URL=url)
        subprocess.run([sys.executable, "-c", script], env=env, cwd=servers.ROOT, check=True)
        assert second.llen("clocks") == 1


def test_a_sentinel_url_is_read_or_refused_by_name():
    url = config.checked_redis_url("rediss+sentinel://:a%2Fb@one,[::1]:5/house/3")
    assert urlsplit(url).path == "/house/3"  # Which names the pushes' channels.
    found = config.sentinels(url)
    assert found.addresses == [("one", 26379), ("::1", 5)]
    assert (found.master["password"], found.master["db"]) == ("a/b", 3)
    assert found.tls == {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
    for tail in ("one,two", "one,/house", "one:x/house", "one/house/x", "one/house?timeout=1"):
        with pytest.raises(ImproperlyConfigured, match="REDIS_URL") as refusal:
            config.checked_redis_url(f"redis+sentinel://:secret@{tail}")
        assert "secret" not in str(refusal.value)

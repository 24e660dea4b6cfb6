"""The house behind PgBouncer, beside a synchronous replica, and with a clock that is wrong."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django.utils import timezone

from casino import checks
from casino.signin.sessions import SessionStore
from ledger.core import clock
from ledger.core.db import commits, sql
from ledger.core.db.commits import snapshot, wait_for_writers
from ledger.models import Entry, Transfer
from ledger.users.sessions import stored_key

from ..conftest import connected_to, need
from ..support import cast, neighbours, servers


@pytest.fixture
def pooler(postgres, settings):
    settings.CASINO_DATABASE_DIRECT = False
    need("PgBouncer", neighbours.program("pgbouncer"))
    return lambda *without: neighbours.PgBouncer(postgres, without)


def test_the_house_plays_and_exports_behind_pgbouncer(pooler, api, django_db_blocker):
    with pooler() as pool, connected_to(pool.url, django_db_blocker):
        with ExitStack() as stack:  # Gives the pool several connections to take turns with.
            for _ in range(3):
                stack.enter_context(psycopg.connect(pool.libpq_url)).execute("SELECT 1")
        assert checks.problems() == []
        scene = cast.Scene(players=["player1", "player2"])
        assert [scene.play()["status"] for _ in range(2)] == ["finished"] * 2
        count = Entry.objects.count()
        assert len(list(Entry.objects.iterator(2))) == count
        with snapshot(), connection.cursor() as cursor:
            next(entries := Entry.objects.iterator(2))
            cursor.execute("SELECT count(*) FROM pg_cursors")
            assert (cursor.fetchone(), len(list(entries))) == ((1,), count - 1)
        wait_for_writers(timezone.now() - timedelta(seconds=5))
        assert api("auditor", "POST exports/", {"export": "pack"}).json()["status"] == "ready"
        with connection.cursor() as cursor:
            for _ in range(4):  # The snapshot's own settings have stayed on none of them.
                cursor.execute("SHOW idle_in_transaction_session_timeout")
                assert cursor.fetchone() == ("5s",)


def test_pg_dump_through_pgbouncer_is_whole_and_spoils_no_connection(
    pooler, postgres, django_db_blocker
):
    def dump(url):
        command = [servers.postgres_programs() / "pg_dump", "--schema-only", url]
        made = subprocess.run(command, capture_output=True, text=True, check=False)
        # Recent versions put a random key on lines that start with a backslash.
        return [line for line in made.stdout.splitlines() if line[:1] != "\\"], made.stderr

    with pooler() as pool:
        direct, _ = dump(postgres)
        assert "CREATE TABLE public.ledger_entry (" in direct
        assert dump(pool.tools_url) == (direct, "")
        assert "invalid URI query parameter" in dump(pool.url)[1]
        # Commands share pg_dump's pool. Each new connection checks the house's settings.
        for url in (pool.tools_url, pool.url):
            with connected_to(url, django_db_blocker):
                assert checks.problems() == []
                assert cast.wallet("player1") == cast.FUNDS


def test_a_pooler_that_would_lose_a_setting_is_refused_with_the_cause(pooler, django_db_blocker):
    for without, options, cause in (
        (
            ["connect_query"],
            "",
            "dropped .*idle_in_transaction_session_timeout=5s, lock_timeout=4s",
        ),
        (["ignore_startup_parameters"], "", "refuses the house's settings. Give PgBouncer"),
        ([], "&options=-c%20work_mem%3D9MB", r"dropped the house's settings \(work_mem=9MB\)"),
    ):
        with (
            pooler(*without) as pool,
            connected_to(pool.url + options, django_db_blocker),
            pytest.raises(OperationalError, match=cause),
        ):
            checks.require_fit_database()


@pytest.mark.parametrize(("direct", "prepared"), [(False, 0), (True, 1)])
def test_statements_are_prepared_only_on_a_direct_connection(postgres, settings, direct, prepared):
    settings.CASINO_DATABASE_DIRECT = direct
    connection.close()
    sql.run("SELECT %s + 41", [1])
    count = "SELECT count(*) FROM pg_prepared_statements WHERE statement = 'SELECT $1 + 41'"
    assert sql.run(count, [], prepare=False) == [(prepared,)]


def test_of_several_hosts_the_one_that_answers_is_used(postgres, django_db_blocker):
    several = postgres.replace("@", f"@127.0.0.1:{servers.free_port()},")
    with connected_to(several, django_db_blocker):
        assert cast.wallet("player1") == cast.FUNDS
        assert connection.connection.info.get_parameters()["target_session_attrs"] == "read-write"


@pytest.fixture
def replica_is(postgres, postgres_server):
    """Names a replica that never comes, so that commits wait; or none, which frees them."""

    def named(name):
        postgres_server.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        postgres_server.sql("SELECT pg_reload_conf()")
        servers.wait_for(lambda: postgres_server.sql("SHOW synchronous_standby_names") == [(name,)])
        time.sleep(0.2)  # It is the checkpointer that tells the backends.

    yield named
    named("")


def test_what_the_replica_lacks_is_not_acknowledged_even_when_sent_again(
    replica_is, postgres_server, api
):
    scene = cast.Scene(players=["player1", "player2"])
    scene.act("deal")
    offer = scene.view("player1")["you"]["prompt"]["offers"][0]
    move = scene.asked("player1") | {"action": offer["action"]}
    player, deposits = cast.user("player3").pk, Transfer.objects.filter(kind="deposit")
    requests = [
        ("player1", f"POST tables/{scene.id}/moves/", move),
        ("cashier", f"POST players/{player}/deposits/", {"amount": 7}, "the-key"),
        ("player3", f"POST tables/{scene.id}/sit/", {"amount": 10_000}, "the-key"),
    ]
    for name, *_ in requests:
        api(name, "GET tables/")  # Makes their tokens.
    before = deposits.count()

    def status(request):
        try:
            return api(*request).status_code
        finally:
            connection.close()

    replica_is("absent")
    assert commits.is_replica_awaited()
    waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with ThreadPoolExecutor(1) as thread:
        for request in requests:
            for cut in ("pg_terminate_backend", "pg_cancel_backend", "pg_cancel_backend"):
                answer = thread.submit(status, request)
                while not answer.done():
                    postgres_server.sql(f"SELECT {cut}(pid) {waiting}")
                    time.sleep(0.05)
                assert answer.result() == 503, (request, cut)
    assert deposits.count() == before + 1  # It does look committed.
    replica_is("")
    assert [status(request) < 300 for request in requests] == [True] * 3
    assert deposits.count() == before + 1


def test_the_time_is_the_databases_whatever_the_machine_says(postgres, monkeypatch):
    def error():
        with connection.cursor() as cursor:
            cursor.execute("SELECT clock_timestamp()")
            return abs((clock.now() - cursor.fetchone()[0]).total_seconds())

    fast = SimpleNamespace(time=lambda: time.time() + 3600, monotonic=time.monotonic)
    monkeypatch.setattr(clock, "time", fast)
    monkeypatch.setattr(clock, "_offset", None)
    connection.close()
    assert (error() < 60, round(clock.machine_ahead(), -2)) == (True, 3600)
    clock._offset -= 3600  # As after the machine has slept.
    assert error() > 60
    assert connection.is_usable()
    assert error() < 60


def test_a_session_expires_by_the_databases_clock(postgres, monkeypatch, settings):
    machine_now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: machine_now() - timedelta(hours=1))
    (session := SessionStore()).create()
    left = Session.objects.get(pk=stored_key(session.session_key)).expire_date - clock.now()
    assert left.total_seconds() == pytest.approx(settings.SESSION_COOKIE_AGE, abs=60)

"""Compose's PostgreSQL and backup services, run as plain processes with real pgBackRest."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import httpx
import psycopg
import pytest
from django.db import connection

from games import tasks
from games.audit import seals
from games.tables.players import seats
from ledger.models import Alert, Entry
from ledger.restores import archiving
from ledger.users import sessions

from ..conftest import connected_to, need
from ..support import cast, neighbours, servers
from . import stack


class Database:
    """Only paths, the port and the user's name in the system differ from the containers'."""

    def __init__(self, folder):
        self.folder, self.port = folder, servers.free_port()
        self.data, self.repository = folder / "data", folder / "repository"
        self.url = f"postgres://feltbook@127.0.0.1:{self.port}/feltbook"
        self.described = stack.services(stack.filled_example())
        self.repository.mkdir()
        for name in ("pgbackrest.conf", "feltbook-backups"):
            shutil.copy(stack.DEPLOY / "backups" / name, folder)
        env = self.described["postgres"]["environment"] | {
            "PATH": os.pathsep.join([str(folder), str(servers.postgres_programs()), os.defpath]),
            "PGHOST": folder,
            "PGPORT": self.port,
            "PGBACKREST_CONFIG_PATH": folder,
            "PGBACKREST_LOCK_PATH": folder / "locks",
            "PGBACKREST_SPOOL_PATH": folder / "spool",
            "PGBACKREST_PG1_PATH": self.data,
            "PGBACKREST_PG1_PORT": self.port,
            "PGBACKREST_PG1_SOCKET_PATH": folder,
            "PGBACKREST_REPO1_PATH": self.repository,
        }
        self.options = neighbours.unprivileged(folder) | {"env": {k: str(env[k]) for k in env}}
        here = ["-D", self.data, "-k", folder, "-h", "127.0.0.1", "--fsync=off"]
        self.postgres, self.backup = (
            servers.Process(words, folder / f"{name}.log", **self.options)
            for name, words in (
                ("postgres", [*self.described["postgres"]["command"], *here]),
                ("backup", self.described["backup"]["command"]),
            )
        )

    def run(self, *words, **env):
        options = self.options | {"env": self.options["env"] | env}
        return subprocess.run(words, capture_output=True, errors="replace", check=False, **options)

    def start(self):
        """Waits as Compose does, for the service's health check."""
        self.postgres.start()
        _, *probe = self.described["postgres"]["healthcheck"]["test"]
        servers.wait_for(lambda: self.run(*probe).returncode == 0, "PostgreSQL", 120)

    def sql(self, statement):
        with psycopg.connect(self.url, autocommit=True) as link:
            cursor = link.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def run_backup_service(self):
        """Until it has looked once whether a backup is due, and has reported."""
        report = "SELECT shobj_description(oid, 'pg_database') FROM pg_database"
        self.sql("COMMENT ON DATABASE postgres IS NULL")
        with self.backup:
            servers.wait_for(lambda: self.sql(f"{report} WHERE datname = 'postgres'"), seconds=120)

    def backups(self):
        (info,) = json.loads(self.run("pgbackrest", "info", "--output=json").stdout)
        return [backup["type"] for backup in info["backup"]]

    def wait_for_archive(self, switch=True):
        segment = self.sql("SELECT pg_walfile_name(pg_current_wal_lsn())")
        if switch:
            self.sql("SELECT pg_switch_wal()")
        archived = f"SELECT last_archived_wal >= '{segment}' FROM pg_stat_archiver"
        servers.wait_for(lambda: self.sql(archived), "the archive", 120)

    def destroy(self):
        self.postgres.stop(signal.SIGQUIT)
        shutil.rmtree(self.data)


@pytest.fixture
def database(postgres, django_db_blocker):
    """Holds a copy of the tests' usual house, to which Django is connected."""
    need("pgBackRest", shutil.which("pgbackrest"))
    with ExitStack() as ending:
        folder = ending.enter_context(tempfile.TemporaryDirectory(prefix="feltbook-archive-"))
        made = Database(Path(folder))
        initdb = made.run("initdb", made.data, "-U", "feltbook", "-A", "trust", "-E", "UTF8", "-N")
        assert initdb.returncode == 0, initdb.stderr
        ending.callback(made.postgres.stop, signal.SIGQUIT)
        made.start()
        made.run("createdb", "feltbook")
        programs = servers.postgres_programs()
        dump = subprocess.check_output([programs / "pg_dump", "--no-owner", postgres])
        load = [programs / "psql", "--set", "ON_ERROR_STOP=1", "--single-transaction", made.url]
        subprocess.run(load, input=dump, check=True, capture_output=True)
        ending.enter_context(connected_to(made.url, django_db_blocker))
        yield made


def open_alerts():
    tasks.run_checks()
    return set(
        Alert.objects.filter(kind="archive", resolved_at=None).values_list("subject", flat=True)
    )


def entries():
    return list(Entry.objects.order_by("pk").values_list("pk", "hash"))


@pytest.mark.parametrize("switch", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_destroyed_database_comes_back_with_all_that_was_archived(database, switch):
    """Without `switch`, it waits for PostgreSQL to close the WAL segment by itself."""
    assert database.sql("SELECT current_setting('archive_timeout')::interval") <= timedelta(
        seconds=30
    )
    database.run_backup_service()
    assert database.backups() == ["full"]
    at_the_backup = entries()
    scene = cast.Scene(players=["player1", "player2"])
    scene.play()
    written = entries()
    assert len(written) > len(at_the_backup)
    database.wait_for_archive(switch)
    assert open_alerts() == set()

    connection.close()
    database.destroy()
    stored = [
        path for path in database.repository.rglob("*") if path.is_file() and path.stat().st_size
    ]
    assert [path for path in stored if not path.read_bytes().startswith(b"Salted__")] == []
    restore = "pgbackrest", "restore", "--delta"
    assert database.run(*restore, PGBACKREST_REPO1_CIPHER_PASS="another").returncode
    restored = database.run(*restore)
    assert restored.returncode == 0, restored.stdout
    database.start()
    assert database.sql("SELECT pg_is_in_recovery()") is False
    assert entries() == written
    assert seals.verify_house()[0] == len(written)

    # The new timeline gets a backup of its own, and then none is due.
    for _ in range(2):
        database.run_backup_service()
        assert database.backups() == ["full", "diff"]


@pytest.mark.slow
def test_a_restored_house_deals_and_pays_nothing_until_the_restore_is_finished(
    database, house_env, tmp_path
):
    scene, player = cast.Scene(players=["player1"]), cast.user("player2").pk
    token = sessions.issue_token(cast.user("manager"), "test")[1]
    deal, pay = f"tables/{scene.id}/actions/deal/", f"players/{player}/withdrawals/"

    def post(web, path, body):
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": cast.key()}
        url = f"{web.url}/api/v1/{path}"
        answer = httpx.post(url, json=body, headers=headers, trust_env=False, timeout=30)
        return "done" if answer.is_success else answer.json()["error"]["code"]

    env = house_env(database.url)
    with servers.Web(env, tmp_path / "web.log") as web:
        database.run_backup_service()
        # What follows never reaches the archive.
        database.postgres.stop(signal.SIGINT)
        database.postgres.command.append("--archive_command=false")
        database.start()
        assert servers.wait_for(lambda: post(web, deal, {}) == "done", "a restart to pass")
        assert post(web, pay, {"amount": 100}) == "done"
        counted = "SELECT counter FROM ledger_checkpoint"
        noted = database.sql(counted) + 2
        servers.wait_for(lambda: database.sql(counted) >= noted, "the marker")
    connection.close()
    database.destroy()
    database.postgres.command.pop()
    assert database.run("pgbackrest", "restore", "--delta").returncode == 0
    database.start()
    assert (scene.round, cast.wallet("player2")) == (None, cast.FUNDS)

    restored = entries()
    new_machine = house_env(database.url, CASINO_DATA_DIR=tmp_path / "new")
    with ExitStack() as running:
        # The new machine is first, because the old one's marker would tell it.
        for name, where in (("new", new_machine), ("old", env)):
            web = running.enter_context(servers.Web(where, tmp_path / f"{name}.log"))
            assert post(web, deal, {}) == post(web, pay, {"amount": 100}) == "restored"
        assert (scene.round, entries()) == (None, restored)
        finished = servers.casino("finish_restore", env=env)
        assert finished.returncode == 0, finished.stderr
        seats.set_sitting_out(scene.id, cast.user("player1"), out=False)
        servers.wait_for(lambda: post(web, deal, {}) == "done", "the house to open")


@pytest.mark.slow
def test_supervisors_are_told_while_archiving_or_backups_fail_or_are_late(
    database, client, settings
):
    def metrics():
        settings.CASINO_METRICS_TOKEN = "token"
        text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text
        found = re.findall(r"^feltbook_((?:archive|backup)\w+) (\S+)", text, re.MULTILINE)
        return {name: float(value) for name, value in found}

    database.repository.chmod(0o500)
    database.run_backup_service()
    assert open_alerts() == {"backup"}
    database.sql("SELECT pg_switch_wal()")
    waiting = servers.wait_for(lambda: list(database.data.glob("pg_wal/archive_status/*.ready")))
    os.utime(waiting[0], (long_ago := waiting[0].stat().st_mtime - 61, long_ago))
    assert open_alerts() == {"backup", "wal"}
    assert metrics()["archive_wait_seconds"] > 60
    assert metrics()["backup_failed"] == 1

    database.repository.chmod(0o700)
    database.run_backup_service()
    assert open_alerts() == set()
    assert metrics()["backup_failed"] == metrics()["backup_overdue_seconds"] == 0

    # As if the backup service had stopped this many hours ago.
    for hours, alerts in ((25, set()), (27, {"backup"})):
        then = database.sql("SELECT extract(epoch FROM now())::float") - hours * 3600
        database.sql(f"COMMENT ON DATABASE postgres IS '{json.dumps({'last_backup': then})}'")
        assert open_alerts() == alerts
        assert round(metrics()["backup_overdue_seconds"] / 3600) == hours - 24


def test_a_database_that_is_not_archived_raises_no_alert(either_database):
    assert (archiving.status(), open_alerts()) == (None, set())

import shutil
import signal
import subprocess
import time

import httpx
import pytest
from django.core.management import call_command
from django.db import connection

from games.models import Round
from ledger.models import Checkpoint, WalletCall
from ledger.restores import detection
from ledger.users import sessions
from tests.conftest import connected_to, need
from tests.support import cast, servers
from tests.support.operators import Partner
from tests.support.wallets import Wallet


@pytest.fixture
def machine(settings, tmp_path, monkeypatch):
    """Starts a new process on the machine of this name."""

    def start(name):
        settings.CASINO_DATA_DIR = tmp_path / name
        settings.CASINO_DATA_DIR.mkdir(exist_ok=True)
        monkeypatch.setattr(detection, "_THIS_PROCESS", cast.key())

    start("first")
    return start


def serve(seconds=2):
    """Whether a server takes the database for a restored one."""
    return [detection.advance() for _ in range(seconds)][-1]


def test_a_restart_is_no_restore(either_database, machine):
    assert not serve()
    machine("first")
    assert not serve()


@pytest.mark.parametrize("where", ["first", "new"])
def test_a_backup_is_noticed_until_the_restore_is_finished_and_again_if_it_is_used_twice(
    either_database, machine, back_up, where
):
    serve()
    copies = back_up(), back_up()
    serve()
    for copy in copies:
        with copy:
            machine(where)
            assert serve()
            call_command("finish_restore")
            machine(where)
            assert not serve()


def test_a_backup_from_before_the_first_start_is_noticed(either_database, machine, back_up):
    copy = back_up()
    serve()
    with copy:
        assert serve()


def test_a_data_directory_that_is_put_back_whole_is_noticed(sqlite, machine, back_up, monkeypatch):
    monkeypatch.setattr(detection, "_COPIED_AFTER_SECONDS", 0.2)
    serve()
    copy, folder = back_up(), detection.settings.CASINO_DATA_DIR
    shutil.copytree(folder, kept := folder.with_name("kept"))
    serve()
    time.sleep(0.3)
    shutil.copytree(kept, folder, dirs_exist_ok=True)
    with copy:
        machine("first")
        assert serve()


def test_a_data_directory_that_was_copied_while_served_is_noticed(sqlite, machine, back_up):
    serve()
    folder = detection.settings.CASINO_DATA_DIR
    shutil.copytree(folder, folder.with_name("new"))
    with back_up():
        machine("new")
        assert serve()


def test_a_later_backup_can_be_restored_after_an_earlier_one(postgres, machine, back_up, clock):
    copies = []
    for _ in range(2):
        serve()
        cast.deposit("player1", 1)
        copies.append(back_up())
        clock.jump(3600)
    for copy in copies:
        with copy:
            machine("first")
            call_command("finish_restore")
            machine("second")
            assert not serve()
        clock.jump(60)


@pytest.fixture
def standby(postgres_server, django_db_blocker, machine):
    """A served house on a server of its own. Gives a function that copies that server's files."""
    programs = servers.postgres_programs()
    with servers.Postgres() as primary:
        dump = subprocess.check_output([programs / "pg_dump", postgres_server.url("with_cast")])
        url = primary.create("house")
        subprocess.run([programs / "psql", "-q", url], input=dump, check=True, capture_output=True)
        with connected_to(url, django_db_blocker):
            serve()
            yield primary


def copy_files(primary, name, *flags):
    command = [servers.postgres_programs() / "pg_basebackup", "-d", primary.url("house"), *flags]
    command += ["-D", primary.folder / name, "--checkpoint=fast", "--no-sync"]
    subprocess.run(command, check=True, **primary.options)
    return primary.folder / name


def test_restored_files_are_noticed_on_every_machine(standby, machine):
    """As after pgBackRest or a disk snapshot, every object id is the same."""
    files = copy_files(standby, "backup")
    serve()
    connection.close()
    standby.stop(signal.SIGQUIT)
    standby.command[2] = str(files)
    standby.start()
    machine("new")
    assert serve()
    machine("first")
    assert serve()
    # Even on one whose own marker agrees with the backup.
    machine("was off")
    detection.note_counter()
    assert serve()


def test_a_failover_to_a_synchronous_replica_is_no_restore(standby, machine):
    files, port = copy_files(standby, "replica", "--write-recovery-conf"), servers.free_port()
    command = [*standby.command[:2], files, "-p", port, *standby.command[5:]]
    with servers.Process(command, standby.folder / "replica.log", **standby.options) as replica:
        standby.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        standby.sql("SELECT pg_reload_conf()")
        in_step = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
        servers.wait_for(lambda: standby.sql(in_step), "the replica")
        serve()
        connection.close()
        standby.stop(signal.SIGQUIT)
        connection.settings_dict["PORT"] = standby.port = port
        assert standby.sql("SELECT pg_promote()") == [(True,)]
        # A machine with no marker waits for one that has.
        machine("new")
        assert serve()
        machine("first")
        assert not serve()
        machine("new")
        assert not serve()
        replica.stop(signal.SIGQUIT)


def test_a_server_deals_and_pays_nothing_until_the_restore_is_finished(
    postgres, postgres_server, house_env, tmp_path, django_db_blocker
):
    """The backup holds a round whose clock has run out, and a credit that is due."""
    need("PostgreSQL", programs := servers.postgres_programs())
    with Wallet() as wallet:
        acme, idle = Partner("Acme", wallet), cast.Scene()
        (ada := acme.launch()).sit(idle)
        ada.leave(idle)
        scene = cast.Scene("baseball", cast.PLAYERS, decide_seconds=3)
        scene.act("deal")
        headers = {
            "Authorization": f"Bearer {sessions.issue_token(cast.user('cashier'), 'test')[1]}"
        }
        serve()
        dump = subprocess.check_output([programs / "pg_dump", postgres])
        url = postgres_server.create("restored_and_served")
        subprocess.run([programs / "psql", "-q", url], input=dump, check=True, capture_output=True)

        env = house_env(url, CASINO_DATA_DIR=tmp_path / "new machine")
        with (
            connected_to(url, django_db_blocker),
            servers.Web(env, tmp_path / "log") as web,
            httpx.Client(base_url=web.url, headers=headers, trust_env=False, timeout=30) as client,
        ):

            def withdraw():
                path = f"/api/v1/players/{cast.user('player1').pk}/withdrawals/"
                answer = client.post(path, json={"amount": 1}, headers={"Idempotency-Key": "k"})
                return answer.json()["error"]["code"]

            def overdue():
                late = client.get("/healthz").json()["most_overdue"]
                return late and late["seconds"] > 3

            version = scene.view()["version"]
            servers.wait_for(overdue, "the turn to be long over")
            assert (withdraw(), client.get("/healthz").json()["restored"]) == ("restored", True)
            assert "restored from a backup" in client.get("/sign-in/").text
            assert (scene.view()["version"], wallet.calls("credit")) == (version, [])
            assert "casino finish_restore" in web.output()

            assert servers.casino("finish_restore", env=env).returncode == 0
            servers.wait_for(lambda: withdraw() == "not_reconciled", "the house to open")
            counter = Checkpoint.objects.get().counter
            servers.wait_for(lambda: Checkpoint.objects.get().counter > counter + 2, "a sweep")
            assert Round.objects.get(pk=scene.round["id"]).status == "void"
            assert (WalletCall.objects.pending().count(), wallet.calls("credit")) == (1, [])

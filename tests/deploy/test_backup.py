import subprocess

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from casino import checks
from games.audit import seals
from games.floor.players import seats
from ledger.db import snapshot
from ledger.models import LogLine

from ..conftest import connected_to
from ..support import cast, servers
from ..support.tampering import run_sql


def test_restored_books_verify_and_the_round_in_play_goes_on(
    postgres, postgres_server, house_env, tmp_path, django_db_blocker, monkeypatch
):
    monkeypatch.setattr(snapshot, "CLOCK_SKEW_SECONDS", 0)
    scene = cast.Scene("baseball", cast.PLAYERS, decide_seconds=600)
    scene.play()
    seals.seal_until(timezone.now())
    scene.act("deal")
    entries, sealed = seals.verify_house()
    hand = scene.view("player1")["you"]

    programs, dump = servers.postgres_programs(), tmp_path / "feltbook.dump"
    restored = postgres_server.create("restored")
    subprocess.run([programs / "pg_dump", "--format=custom", "--file", dump, postgres], check=True)
    options = ["--no-owner", "--single-transaction", "--dbname", restored]
    subprocess.run([programs / "pg_restore", *options, dump], check=True)

    verified = servers.casino("verify_ledger", env=house_env(restored))
    assert verified.stdout == f"The books are sound: {entries} entries, {sealed} seals.\n"
    with connected_to(restored, django_db_blocker):
        assert checks.problems() == []
        assert scene.view("player1")["you"] == hand
        assert scene.finish()["status"] == "finished"
        assert seals.verify_house()[0] > entries


def test_nothing_that_was_issued_after_the_backup_comes_round_again(
    either_database, request, tmp_path, api, signed_in, django_db_blocker, clock
):
    live, idle = cast.Scene("baseball", cast.PLAYERS), cast.Scene(players=["player1"], pace="auto")
    live.act("deal")
    deposit = f"POST players/{cast.user('player1').pk}/deposits/"
    old_receipt = api("cashier", deposit, {"amount": 1}, "before").json()
    copies = [backup(either_database, request, tmp_path, f"copy{n}") for n in range(2)]

    def play_on():
        """All that the world was told."""
        receipt = api("cashier", deposit, {"amount": 1}, cast.key()).json()
        assert receipt["reference"] in signed_in("cashier").get("/admin/receipts/").text
        live.finish()
        for name in cast.PLAYERS:
            seats.set_sitting_out(live.id, cast.user(name), out=False)
        shown, newcomer = live.play(), cast.user(cast.new_player(cast.key()[:20]))
        clock.jump(60)
        return {
            "version": live.view()["version"],
            "round": shown["id"],
            "deck": shown["number"],
            "player": newcomer.pk,
            "transfer": receipt["transfer"],
        }, {receipt["reference"], idle.view()["next_deck"]["commitment"]}

    numbers, marks = play_on()
    for copy in copies:
        with connected_to(copy, django_db_blocker):
            call_command("finish_restore")
            assert (live.round["status"], set(live.stacks().values())) == ("void", {10_000})
            assert live.view()["version"] > numbers["version"]
            assert idle.view("player1")["you"]["sitting_out"]["code"] == "restored"
            assert LogLine.objects.latest("pk").action == "restore"
            assert api("cashier", deposit, {"amount": 1}, "before").json() == old_receipt
            later, others = play_on()
            assert all(later[name] > numbers[name] for name in numbers), (later, numbers)
            assert not marks & others
            numbers, marks = later, marks | others
            call_command("export_ledger", "--out", pack := tmp_path / cast.key())
            call_command("verify_ledger", "--pack", pack)
            assert signed_in("auditor").get("/admin/reports/").status_code == 200


def backup(url, request, folder, name):
    if url.startswith("sqlite"):
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(folder / name)])
        return f"sqlite:///{folder / name}"
    connection.close()
    return request.getfixturevalue("postgres_server").create(name, url.rpartition("/")[2])


def test_a_restore_of_unsound_books_changes_nothing(sqlite):
    scene = cast.Scene("baseball", cast.PLAYERS)
    scene.act("deal")
    run_sql("UPDATE ledger_transfer SET reason = 'x' WHERE id = 1")
    with pytest.raises(CommandError, match="hash does not match"):
        call_command("finish_restore")
    assert scene.round["status"] == "live"


def test_paused_from_the_command_line_no_table_times_anybody_out(sqlite, clock):
    scene = cast.Scene("baseball", cast.PLAYERS, pace="auto")
    scene.act("deal")
    call_command("pause_tables", "Work on the network")
    clock.pass_(60)
    assert (scene.view()["status"], scene.round["status"]) == ("paused", "live")

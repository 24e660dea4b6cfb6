import shutil
from datetime import date, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management import CommandError, call_command
from django.utils import timezone

from casino import backups, checks, tasks
from casino.management.commands import move_database
from games.audit import seals
from games.tables.players import seats
from ledger.core.db import commits, schema
from ledger.models import Alert, Checkpoint, House, LogLine, WalletCall
from ledger.operators import players, setup
from ledger.restores import detection
from ledger.users import identities

from ..conftest import connected_to
from ..games.audit.conftest import a_days_work
from ..support import cast
from ..support.tampering import run_sql


def a_house_in_mid_round():
    """With something in every kind of column. Gives its table, and all that must be the same."""
    scene = a_days_work()
    details = identities.Details("Ada Lovelace", date(1980, 1, 1), "PASSPORT-1")
    identities.record(cast.user("cashier"), cast.user("player1"), details)
    setup.add(None, "Acme", "https://wallet.example/", ["https://acme.example"])
    WalletCall.objects.open("debit", players.launch(setup.find("Acme"), "u-1", "Bo").player, 5)
    seals.seal_until(timezone.now())
    return scene, contents()


def contents():
    House.objects.update(backed_up_at=None)
    changing = (Checkpoint, ContentType, Permission, LogLine)
    models = [m for m in apps.get_models(include_auto_created=True) if m not in changing]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["postgres", "sqlite"])
@pytest.mark.parametrize("into", ["postgres", "sqlite"])
def test_a_backup_restores_whole_into_either_database(
    source, into, request, tmp_path, django_db_blocker, monkeypatch
):
    request.getfixturevalue(source)
    monkeypatch.setattr(commits, "CLOCK_SKEW_SECONDS", 0)
    _, before = a_house_in_mid_round()
    ids = schema.last_ids()
    call_command("backup", file := tmp_path / "house.zip")
    assert file.stat().st_mode & 0o077 == 0
    url = f"sqlite:///{tmp_path}/empty.sqlite3"
    if into == "postgres":
        url = request.getfixturevalue("postgres_server").create(f"empty_{cast.key()}")
    with connected_to(url, django_db_blocker):
        call_command("restore", file)
        assert (contents(), checks.problems(), detection.is_restored()) == (before, [], True)
        restored = schema.last_ids()
        assert [table for table in ids if restored.get(table, ids[table]) < ids[table]] == []
        assert restored["ledger_transfer"] == ids["ledger_transfer"] > 0
        with pytest.raises(CommandError, match="never overwrites"):
            call_command("restore", file)


@pytest.mark.slow
def test_a_house_moves_to_postgresql_and_its_round_goes_on(
    sqlite, postgres_server, django_db_blocker, monkeypatch
):
    monkeypatch.setattr(move_database, "_QUIET_SECONDS", 0)
    detection.advance()
    scene, _ = a_house_in_mid_round()
    hand, url = scene.view("player1")["you"], postgres_server.create("moved")
    with monkeypatch.context() as running:
        running.setattr(move_database.time, "sleep", lambda _: detection.advance())
        with pytest.raises(CommandError, match="Stop all of its processes"):
            call_command("move_database", url)
    call_command("move_database", url)
    assert detection.is_restored()
    with connected_to(url, django_db_blocker):
        assert (detection.advance(), scene.view("player1")["you"]) == (False, hand)
        assert scene.finish()["status"] == "finished"
        assert seals.verify_house()[1] == 1


def test_a_backup_that_cannot_be_restored_is_refused_with_the_cause(
    sqlite, tmp_path, settings, django_db_blocker
):
    call_command("backup", file := tmp_path / "house.zip")
    with pytest.raises(CommandError, match="never overwrites a file"):
        call_command("backup", file)
    with pytest.raises(CommandError, match="so set DATABASE_URL there"):
        call_command("restore", file, "--database-url", f"sqlite:///{tmp_path}/other.sqlite3")
    whole = file.read_bytes()
    (cut := tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (flipped := tmp_path / "flipped.zip").write_bytes(whole[:300] + b"????" + whole[304:])
    with ZipFile(file) as old, ZipFile(later := tmp_path / "later.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"0003_data", b"0099_later"))
    settings.CASINO_SIGNING_KEY = "77" * 32
    with connected_to(f"sqlite:///{tmp_path}/empty.sqlite3", django_db_blocker):
        for path, cause in [
            (tmp_path / "absent.zip", "No such file"),
            (cut, "is damaged"),
            (flipped, "is damaged"),
            (later, "or later to restore this"),
            (file, "CASINO_SIGNING_KEY is not the backup's"),
        ]:
            with pytest.raises(CommandError, match=cause):
                call_command("restore", path)


def test_the_schedule_keeps_a_day_of_backups_and_a_month_of_daily_ones(
    sqlite, settings, tmp_path, clock, monkeypatch
):
    monkeypatch.setattr(backups, "write", Path.touch)
    settings.CASINO_BACKUP_DIR, settings.CASINO_BACKUP_HOURS = tmp_path / "backups", 6
    clock.now = clock.now.replace(hour=0)
    by_hand = backups.write_into(settings.CASINO_BACKUP_DIR)
    for _ in range(40 * 8):
        clock.now += timedelta(hours=3)
        backups.take_if_due()
    kept = list(settings.CASINO_BACKUP_DIR.glob("scheduled-*"))
    assert (len(kept), by_hand.exists()) == (30 + 3, True)


def test_a_failed_or_old_backup_raises_an_alert_until_one_is_taken(
    sqlite, settings, tmp_path, clock
):
    def alerts(hours):
        clock.now += timedelta(hours=hours)
        tasks.run_checks()
        return set(Alert.objects.filter(resolved_at=None).values_list("subject", flat=True))

    settings.CASINO_BACKUP_DIR = folder = tmp_path / "backups"
    tasks.back_up()
    assert (alerts(1.9), alerts(0.2)) == (set(), {"old"})
    shutil.rmtree(folder)
    folder.touch()
    tasks.back_up()
    assert alerts(0.1) == {"old", "failed"}
    folder.unlink()
    tasks.back_up()
    assert alerts(0) == set()


def test_nothing_that_was_issued_after_the_backup_comes_round_again(
    either_database, back_up, tmp_path, api, signed_in, clock
):
    live, idle = cast.Scene("baseball", cast.PLAYERS), cast.Scene(players=["player1"], pace="auto")
    live.act("deal")
    deposit = f"POST players/{cast.user('player1').pk}/deposits/"
    old_receipt = api("cashier", deposit, {"amount": 1}, "before").json()
    copies = back_up(), back_up()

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
        with copy:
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

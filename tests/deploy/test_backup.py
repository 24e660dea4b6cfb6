import subprocess

from django.core.management import call_command
from django.utils import timezone

from casino import checks
from games.audit import seals
from games.floor import voids
from ledger import snapshot

from ..conftest import connected_to
from ..support import cast, servers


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


def test_tables_can_be_cleared_of_decks_that_were_seen_after_the_backup(sqlite, clock):
    scene = cast.Scene("baseball", cast.PLAYERS, pace="auto")
    seen = scene.act("deal")["round"]
    clock.jump(3600, house_up=False)

    call_command("pause_tables", "Restored")
    clock.pass_(60)
    assert (scene.view()["status"], scene.round["status"]) == ("paused", "live")
    request = voids.ask(cast.user("dealer"), seen["id"], "Restored")
    voids.decide(cast.user("supervisor"), request.pk, approve=True)
    next_deck = scene.view()["next_deck"]
    scene.act("close")

    assert [cast.wallet(name) for name in cast.PLAYERS] == [cast.FUNDS] * 3
    assert scene.act("open")["next_deck"]["commitment"] != next_deck["commitment"]

"""A round that is rewritten in the database is found out, whether it is in play or archived."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F

from games.audit import seals
from games.models import Archive, Round, Step, Table
from games.tables.engine import memory
from games.tables.engine.locking import TableFault
from games.tables.players.moves import make_move
from games.tables.staff import voids
from ledger.books.chain import BooksFault
from tests.games.audit.test_trusted_packs import verify_ledger
from tests.support.cast import PLAYERS, Scene, deposit, user
from tests.support.tampering import edit_archive, guards_lifted, run_sql


def fold_by_the_clock(step):
    row = step.get()
    events = [[part | {"action": "fold"}, own] for part, own in row.events[:1]] + row.events[1:]
    step.update(move=row.move | {"action": "fold"}, by=Step.By.CLOCK, events=events)


STEP_EDITS = {
    "a fold by the clock": fold_by_the_clock,
    "who moved": lambda step: step.update(by=Step.By.CLOCK),
    "when": lambda step: step.update(at=F("at") + timedelta(seconds=1)),
    "its ciphertext": lambda step: step.update(hidden=bytes(step.get().hidden)[:-1]),
    "deleted": lambda step: step.delete(),
    "the last one deleted": lambda _: Step.objects.filter(number=2).delete(),
}


@pytest.fixture(params=STEP_EDITS)
def rewritten(request, either_database):
    """Two players check, and the first check is rewritten. Gives a function that checks next."""
    scene = Scene("as-nas", PLAYERS)
    scene.act("deal")
    for _ in range(2):
        scene.move(scene.on_turn()[0], "check")
    (name,) = scene.on_turn()
    asked = scene.asked(name) | {"action": "check"}
    with guards_lifted():
        STEP_EDITS[request.param](Step.objects.filter(number=1))
    return lambda: make_move(scene.id, user(name).pk, asked)


def test_a_rewritten_step_pauses_the_table(rewritten):
    memory._states.clear()
    with pytest.raises(TableFault):
        rewritten()
    assert Table.objects.get().status == "paused"


def test_the_void_of_a_rewritten_round_says_that_its_record_is_unverified(rewritten):
    memory._states.clear()
    with pytest.raises(TableFault):
        rewritten()
    voids.ask(user("dealer"), Round.objects.get().pk, "It was altered")
    assert Round.objects.get().notes == [{"code": "note.unverified"}]


def test_a_rewritten_step_fails_verification(rewritten):
    with pytest.raises(CommandError, match="a step has been altered while in play"):
        verify_ledger()


def edited(first, last):
    def by_the_clock(body):
        body["steps"][1][2] = "clock"

    edit_archive(first, by_the_clock)


def reordered(first, last):
    edit_archive(first, lambda body: body["steps"].reverse())


def swapped(first, last):
    bodies = dict(Archive.objects.values_list("pk", "body"))
    with guards_lifted():
        Archive.objects.filter(pk=first).update(body=bodies[last])
        Archive.objects.filter(pk=last).update(body=bodies[first])


def removed(first, last):
    run_sql(f"DELETE FROM games_archive WHERE round_id = {last}")


def malformed(first, last):
    with guards_lifted():
        Archive.objects.filter(pk=last).update(body=b"not compressed")


def last_round_removed(first, last):
    run_sql(
        f"UPDATE games_table SET round_id = {first}",
        *(f"DELETE FROM games_{rows} WHERE round_id = {last}" for rows in ("archive", "wager")),
        f"DELETE FROM games_round WHERE id = {last}",
    )


DAMAGE = edited, reordered, swapped, removed, malformed, last_round_removed


def damage_two_rounds(damage):
    scene = Scene("as-nas", PLAYERS)
    damage(scene.play()["id"], scene.play()["id"])
    return scene


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_archive_fails_verification(sqlite, damage):
    damage_two_rounds(damage)
    with pytest.raises(CommandError, match=r"does not match its hash|its last round is not"):
        verify_ledger()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_archive_does_not_stop_the_next_seals(sqlite, clock, damage):
    damage_two_rounds(damage)
    clock.jump(60)
    with pytest.raises(BooksFault):
        seals.seal_until(clock.now)
    deposit("player1", 1)
    clock.jump(60)
    with suppress(BooksFault):  # A table whose last round is missing is reported by every seal.
        seals.seal_until(clock.now)
    assert seals.last_until() == clock.now


@pytest.mark.parametrize("damage", [removed, malformed])
def test_players_can_leave_a_table_whose_last_archive_cannot_be_read(sqlite, damage):
    assert len(damage_two_rounds(damage).leave("player1").public["seats"]) == 2

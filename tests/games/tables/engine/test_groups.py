"""Changes at several tables share one statement, and trouble at one table stays there."""

from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection

from games.audit import seals
from games.models import Seat
from games.tables.engine import inputs, saving
from games.tables.players.moves import Move
from ledger.books import accounts
from tests.support.cast import FUNDS, PLAYERS, Scene, user, wallet


@pytest.fixture
def antes(postgres, monkeypatch):
    """Gives an ante for each of three tables. A slow machine does not make them late."""
    monkeypatch.setattr(saving, "UNSENT_SECONDS", 600)
    made = []
    for name in PLAYERS:
        (scene := Scene("asian-stud", [name])).act("deal")
        made.append(move_at(scene, action="ante", amount=500))
    return made


def move_at(scene, **move):
    (name,) = scene.on_turn()
    return Move(scene.id, user(name).pk, scene.asked(name) | move)


def staked(antes):
    return [accounts.balance(accounts.wagers(ante.table_id)) for ante in antes]


@contextmanager
def locked_elsewhere(url, rows, value):
    """Whoever waits for the lock without a time limit of their own gets an error in the end."""
    with connection.cursor() as cursor:
        cursor.execute("SET lock_timeout = 0; SET statement_timeout = '20s'")
    with psycopg.connect(url) as holder:
        assert holder.execute(f"SELECT 1 FROM {rows} = %s FOR UPDATE", [value]).fetchall()
        yield


def test_several_tables_are_written_by_one_statement(antes):
    sent = []

    def note(execute, text, *more):
        sent.append(text)
        return execute(text, *more)

    with connection.execute_wrapper(note):
        assert all(inputs.apply_together(antes))
    assert len([text for text in sent if not text.startswith("SELECT")]) == 1
    assert staked(antes) == [500] * 3


def test_a_locked_table_is_left_out_of_its_group(postgres, antes):
    with locked_elsewhere(postgres, "games_table WHERE id", antes[1].table_id):
        assert [*map(bool, inputs.apply_together(antes))] == [True, False, True]
    assert staked(antes) == [500, 0, 500]


def test_a_locked_account_does_not_stop_the_other_tables_of_its_group(postgres, antes):
    held, *others = antes
    with locked_elsewhere(postgres, "ledger_account WHERE name", accounts.wagers(held.table_id)):
        _, *results = inputs.apply_together(antes)
        for ante, views in zip(others, results, strict=True):
            assert views or inputs.apply_locked(ante)
    assert staked(antes) == [0, 500, 500]


def test_a_change_that_reaches_the_database_late_is_not_committed(antes, monkeypatch):
    monkeypatch.setattr(saving, "UNSENT_SECONDS", -1)
    assert inputs.apply_together(antes) == [None] * 3
    assert staked(antes) == [0] * 3


def test_two_tables_that_cash_out_one_wallet_in_a_group_keep_its_chain_sound(either_database):
    folds = []
    for other in PLAYERS[1:]:
        (scene := Scene("as-nas", ["player1", other])).act("deal")
        scene.leave("player1")
        folds.append(move_at(scene, action="fold"))
    for fold, views in zip(folds, inputs.apply_together(folds), strict=True):
        assert views or inputs.apply_locked(fold)
    first, second = Seat.objects.filter(player=user("player1")).values_list("left_with", flat=True)
    assert wallet("player1") == FUNDS - 20_000 + first + second
    seals.verify_house()

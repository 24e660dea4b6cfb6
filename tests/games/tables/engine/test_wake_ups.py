"""Each due time gets one wake-up, and another only if that was lost."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from games import tasks
from games.models import Round, Table
from games.tables.engine import outbox
from tests.support.cast import PLAYERS, Scene


@pytest.fixture
def queued(sqlite, monkeypatch):
    times = []
    monkeypatch.setattr(outbox, "queue_wake_ups", lambda due: times.extend(at for _, at in due))
    return times


def sweep_until_due(clock):
    due_at = Table.objects.get().due_at
    while clock.now < due_at:
        tasks.sweep()
        clock.jump(0.7)  # So that two sweeps see it within their horizon.
    return due_at


def test_a_rounds_start_is_queued_once(queued, clock):
    Scene("as-nas", PLAYERS[:2], pace="auto")
    assert queued == [sweep_until_due(clock)]


def test_a_turns_deadline_is_queued_once(queued, clock):
    Scene("as-nas", PLAYERS[:2]).act("deal")
    assert queued == []
    assert queued == [sweep_until_due(clock)]


@pytest.mark.parametrize("pace", ["auto", "dealer"])
def test_a_lost_wake_up_is_queued_again(queued, clock, pace):
    scene = Scene("as-nas", PLAYERS[:2], pace=pace)
    if pace == "dealer":
        scene.act("deal")
    due_at = sweep_until_due(clock)
    clock.jump(1)
    tasks.sweep()
    assert queued == [due_at] * 2


def test_a_large_sweep_is_handed_out_in_shares(sqlite, clock, monkeypatch):
    tables, shares = [Scene().id for _ in range(5)], []
    Table.objects.update(due_at=clock.now)
    monkeypatch.setattr(tasks, "SWEEP_SHARE", 2)
    monkeypatch.setattr(outbox, "queue_wake_ups", shares.append)
    tasks.sweep()
    assert list(map(len, shares)) == [2, 2, 1]
    assert sorted(table_id for share in shares for table_id, _ in share) == tables


@pytest.fixture
def starts(queued, clock, monkeypatch):
    """Gives the times, 0.4 seconds apart and the first as far off, at which three rounds are due.

    Sleeping moves the clock on.
    """
    for _ in range(3):
        Scene("as-nas", PLAYERS[:2], pace="auto")
        clock.jump(0.4)
    due = dict(Table.objects.order_by("due_at").values_list("pk", "due_at"))
    clock.now = min(due.values()) - timedelta(seconds=0.4)
    monkeypatch.setattr(tasks, "time", SimpleNamespace(sleep=clock.jump))
    return due


def wake_in_turn(due):
    tasks.wake_in_turn([(table_id, at.timestamp()) for table_id, at in due.items()])


def test_one_task_wakes_each_of_its_tables_at_that_tables_time(starts):
    wake_in_turn(starts)
    assert dict(Round.objects.values_list("table", "started_at")) == starts


def test_a_task_does_not_sleep_on_after_the_clock_is_set_back(starts, clock):
    clock.now = set_back = clock.now - timedelta(hours=1)
    wake_in_turn(starts)
    assert (clock.now, Round.objects.count()) == (set_back, 0)

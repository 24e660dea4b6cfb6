import asyncio
import time
from contextlib import suppress

import pytest

from casino.server import lanes
from casino.server.capacity import Capacity
from casino.server.lanes import Full

from .test_lanes import MOVE, run


def after_moves(now, tables, slow_ones):
    capacity = Capacity()
    for number in range(100):
        capacity.note_move(number % tables, now - (0.6 if number < slow_ones else 0.02), now)
    return capacity


@pytest.mark.parametrize(
    ("tables", "slow_ones", "admits"), [(50, 20, 1), (50, 40, 0), (12, 100, 1)]
)
def test_only_a_crowd_whose_moves_are_slow_closes_the_door(tables, slow_ones, admits):
    assert after_moves(0, tables, slow_ones).admits(1) == admits


def test_the_door_opens_again_to_one_at_a_time_and_then_to_all():
    capacity = after_moves(0, 50, 40)
    times = 1, 5.5, 6.5, 6.6, 7.6, 125, 125.1
    assert [capacity.admits(now) for now in times] == [False, False, True, False, True, True, True]


def test_a_full_house_refuses_a_seat_and_nothing_else():
    async def test(house, release):
        house.capacity = after_moves(time.monotonic(), 50, 40)
        with pytest.raises(Full):
            await house.run("POST", "/api/v1/tables/1/sit/", list)
        for route in ("moves", "top-up", "leave"):
            assert await house.run("POST", f"/api/v1/tables/1/{route}/", list) == []

    run(test)


@pytest.mark.parametrize(("slow", "served"), [(5, ["sit", "move"]), (15, ["move"])])
def test_one_who_has_waited_too_long_is_turned_away_only_under_strain(slow, served, monkeypatch):
    monkeypatch.setattr(lanes, "STEP_ASIDE_SECONDS", 60)
    monkeypatch.setattr(lanes, "DOOR_SECONDS", 0.1)

    async def test(house, release):
        done = []
        house.capacity = after_moves(time.monotonic() + 60, 40, slow)
        move = asyncio.create_task(house.run(*MOVE, lambda: release.wait() and done.append("move")))
        await asyncio.sleep(0)
        with suppress(Full):
            await house.run("POST", "/api/v1/tables/1/sit/", lambda: done.append("sit"))
        release.set()
        await move
        assert done == served

    run(test)

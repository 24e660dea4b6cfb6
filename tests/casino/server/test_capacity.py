import asyncio
import time

import pytest

from casino.server import lanes
from casino.server.lanes import Capacity, Full

from .test_lanes import MOVE, route, run


def after_moves(now, tables, slow_ones):
    capacity = Capacity()
    for number in range(100):
        capacity.note_move(number % tables, now - (0.6 if number < slow_ones else 0.02), now)
    return capacity


@pytest.mark.parametrize(
    ("tables", "slow_ones", "admits"), [(50, 10, 1), (50, 20, 0), (12, 100, 1)]
)
def test_only_a_crowd_whose_moves_are_slow_closes_the_door(tables, slow_ones, admits):
    assert after_moves(0, tables, slow_ones).admits(1) == admits


@pytest.mark.parametrize(
    ("usual", "some", "admits"), [(0.01, 0.2, False), (0.15, 0.3, True), (0.6, 0.6, False)]
)
def test_waiting_closes_the_door_and_a_slow_machine_alone_does_not(usual, some, admits):
    capacity = Capacity()
    for number in range(100):
        capacity.note_move(number, 0, some if number % 4 == 0 else usual)
    assert capacity.admits(1) == admits


def test_a_new_player_waits_for_slow_moves_to_pass(monkeypatch):
    monkeypatch.setattr(lanes, "LATEST_SECONDS", 0.2)

    async def test(house, release):
        house.capacity = after_moves(time.monotonic(), 50, 40)
        admits = await house.run(
            route("POST /api/v1/tables/1/sit/"), lambda: house.capacity.admits(time.monotonic())
        )
        assert admits

    run(test)


def test_a_full_house_refuses_a_seat_and_nothing_else(monkeypatch):
    monkeypatch.setattr(lanes, "SEATING_SECONDS", 0.01)

    async def test(house, release):
        house.capacity = after_moves(time.monotonic(), 50, 40)
        with pytest.raises(Full):
            await house.run(route("POST /api/v1/tables/1/sit/"), list)
        for name in ("moves", "top-up", "leave"):
            assert await house.run(route(f"POST /api/v1/tables/1/{name}/"), list) == []

    run(test)


@pytest.mark.parametrize(("wait", "served"), [(60, ["move", "sit"]), (0, ["sit", "move"])])
def test_a_new_player_gives_way_to_moves_but_not_for_ever(wait, served, monkeypatch):
    monkeypatch.setattr(lanes, "STEP_ASIDE_SECONDS", 60)
    monkeypatch.setattr(lanes, "SEATING_GIVES_WAY_SECONDS", wait)

    async def test(house, release):
        done = []
        move = asyncio.create_task(house.run(MOVE, lambda: release.wait() and done.append("move")))
        sit = asyncio.create_task(
            house.run(route("POST /api/v1/tables/1/sit/"), lambda: done.append("sit"))
        )
        await asyncio.wait([sit], timeout=0.2 if wait else None)
        release.set()
        await asyncio.gather(move, sit)
        assert done == served

    run(test)

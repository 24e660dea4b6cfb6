import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from casino.server.capacity import Capacity
from casino.server.lanes import Full, Lanes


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
    async def ask():
        lanes = Lanes()
        lanes.capacity = after_moves(time.monotonic(), 50, 40)
        with pytest.raises(Full):
            await lanes.run("POST", "/api/v1/tables/1/sit/", list)
        routes = ("moves", "top-up", "leave")
        return [await lanes.run("POST", f"/api/v1/tables/1/{to}/", list) for to in routes]

    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop on this thread.
        assert apart.submit(asyncio.run, ask()).result() == [[], [], []]

"""New players are seated one at a time. The work here ends only when the test lets it."""

import asyncio

import pytest

from casino.server import lanes

from .test_lanes import route, run


def sit(house, table_id, work):
    return asyncio.create_task(house.run(route(f"POST /api/v1/tables/{table_id}/sit/"), work))


@pytest.fixture
def patient(monkeypatch):
    """Nobody's turn ends for taking too long, and nobody waits for a gap between moves."""
    monkeypatch.setattr(lanes, "STEP_ASIDE_SECONDS", 60)
    monkeypatch.setattr(lanes, "SEATING_SECONDS", 60)
    monkeypatch.setattr(lanes, "SEATING_GIVES_WAY_SECONDS", 0)


def test_players_are_seated_one_at_a_time_even_at_different_tables(patient):
    async def test(house, release):
        seated = []
        first = sit(house, 1, lambda: release.wait() and seated.append("first"))
        second = sit(house, 2, lambda: seated.append("second"))
        await asyncio.wait([second], timeout=0.2)
        release.set()
        await asyncio.gather(first, second)
        assert seated == ["first", "second"]

    run(test)


def test_a_player_who_is_stuck_at_a_locked_table_does_not_keep_the_rest_waiting(monkeypatch):
    monkeypatch.setattr(lanes, "SEATING_SECONDS", 60)

    async def test(house, release):
        stuck = sit(house, 1, release.wait)
        assert await asyncio.gather(sit(house, 2, list), sit(house, 3, list)) == [[], []]
        release.set()
        await stuck

    run(test)


def test_a_player_who_would_wait_too_long_is_turned_away_and_may_try_again(patient, monkeypatch):
    monkeypatch.setattr(lanes, "SEATING_SECONDS", 0.2)

    async def test(house, release):
        first = sit(house, 1, release.wait)
        with pytest.raises(lanes.Full, match="no new player is seated"):
            await sit(house, 2, list)
        release.set()
        await first
        assert await sit(house, 2, list) == []

    run(test)

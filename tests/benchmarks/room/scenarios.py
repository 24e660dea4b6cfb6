"""What `make load` puts a house through, and the targets that it is held to."""

import asyncio
import signal
import time

import uvloop

from tests.support import cast

from ..client import dealt_out
from ..figures import spread_ms
from ..growth import give_a_past
from .floor import Floor

P99_MS, MEMORY_MB = 250, 1500
# Memory is level if it grows by no more than this share.
FLAT = 0.02
FEW = 100
# The search for collusion runs every five seconds. It may be this far behind.
SEARCH_BEHIND_SECONDS = 30
RUSH_A_SECOND, MEAN_STAY_SECONDS, SOAK_STEPS = 50, 300, 6
LATENCIES = ("move_seen_ms", "timeout_late_ms", "deal_late_ms")


def room(house, players, seconds):
    with house.serving() as processes:
        figure = _play(Floor(processes, players), lambda: asyncio.sleep(seconds))
    return _judged(figure, house, P99_MS)


def export(house, players, seconds, entries):
    """An auditor asks for a pack of everything, and again whenever one is ready."""
    give_a_past(entries)
    took = []

    async def audit():
        end = time.monotonic() + seconds
        # Until the time is up, but never before one export has been seen through.
        asked, made = time.monotonic(), None
        while time.monotonic() < end or not took:
            if made is None:
                asked = time.monotonic()
                made = await auditor.call("POST exports/", {"export": "pack"})
            await asyncio.sleep(1)
            status = (await auditor.call(f"GET exports/{made['id']}/"))["status"]
            if status == "ready":
                took.append(round(time.monotonic() - asked))
                made = None
            elif status == "failed" or time.monotonic() - asked > 3600:
                raise RuntimeError(f"the export is {status}")
        auditor.close()

    with house.serving() as processes:
        auditor = dealt_out(processes)(cast.user("auditor"))
        figure = _play(Floor(processes, players), audit)
    return _judged(figure | {"entries": entries, "export_seconds": took}, house, 2 * P99_MS)


def ramp(house, players, seconds, step, most, arrivals):
    """Add players, a step at a time, until there are errors or the latencies are missed."""

    async def climb(floor):
        steps = []
        async with floor.open():
            for total in range(players, most + 1, step):
                await floor.admit(total)
                steps.append(await floor.watch(asyncio.sleep(seconds)))
                print(steps[-1], flush=True)
                if not _keeps_up(steps[-1], P99_MS):
                    return steps, total
        return steps, None

    with house.serving() as processes:
        steps, broke_at = uvloop.run(climb(Floor(processes, most, arrivals)))
    books = house.verify()
    # It is meant to break. The target is that the books survive it.
    return {"broke_at": broke_at, "steps": steps, "books": books, "met": books["sound"]}


def rush(house, players):
    """Players arrive at 50 a second. The figures are of the play that goes on meanwhile."""

    async def run(floor):
        async with floor.open():
            return await floor.watch(floor.admit(players, settle=5))

    with house.serving() as processes:
        figure = uvloop.run(run(Floor(processes, players, RUSH_A_SECOND)))
    books = house.verify()
    met = _keeps_up(figure, P99_MS) and figure["players"] == players and books["sound"]
    return figure | {"arrivals_a_second": RUSH_A_SECOND, "books": books, "met": met}


def soak(house, players, seconds):
    """Players come and go. Memory must be level after the first sixth of the run."""

    async def run(floor):
        async with floor.open():
            await floor.admit(players)
            floor.start_turnover(MEAN_STAY_SECONDS)
            steps = []
            for _ in range(SOAK_STEPS):
                steps.append(await floor.watch(asyncio.sleep(seconds / SOAK_STEPS)))
                print(steps[-1], flush=True)
            return steps

    with house.serving() as processes:
        steps = uvloop.run(run(Floor(processes, players)))
    books, megabytes = house.verify(), [step["memory_mb"]["end"] for step in steps]
    level = megabytes[-1] <= (1 + FLAT) * megabytes[0]
    return {"memory_mb": megabytes, "steps": steps, "books": books, "met": level and books["sound"]}


def crowd(house, players, seconds):
    """More come than the house can hold. It is to turn some away, and keep up with the rest."""
    with house.serving() as processes:
        figure = _play(Floor(processes, players), lambda: asyncio.sleep(seconds))
    errors = figure["errors"]
    turned_away = errors.pop("house_full", 0)
    figure["errors"] = {what: count for what, count in errors.items() if "turned away" not in what}
    figure = _judged(figure | {"turned_away": turned_away}, house, 2 * P99_MS)
    return figure | {"met": figure["met"] and turned_away > 0}


def reconnect(house, players, seconds):
    """A web process is killed, and its players go to the other. The figures are of the rest."""

    async def run(floor, dying, other):
        async with floor.open():
            await floor.admit(players)
            moved = {player for player in floor.players if player.client.port == dying.port}
            before = await floor.watch(asyncio.sleep(seconds), lambda player: player not in moved)
            for player in moved:
                player.comes_back_to = other.port
            killed_at = time.time()
            dying.send(signal.SIGKILL)
            after = await floor.watch(asyncio.sleep(seconds), lambda player: player not in moved)
        back = [(player.back_at or time.time()) - killed_at for player in moved]
        return after | {"before_ms": before["move_seen_ms"], "back_ms": spread_ms(back)}

    with house.serving() as processes:
        figure = uvloop.run(run(Floor(processes, players), processes["web2"], processes["web1"]))
    books = house.verify()
    unharmed = figure["move_seen_ms"]["p99"] < P99_MS
    return figure | {"books": books, "met": unharmed and books["sound"]}


def elsewhere(house, players, seconds):
    """The processor time of a web process with a few tables, as the other's fill."""

    async def run(floor, ours):
        floor.players.sort(key=lambda player: player.client.port != ours.port)
        del floor.players[FEW : len(floor.players) // 2]
        steps = []
        async with floor.open():
            for total in (FEW, len(floor.players)):
                await floor.admit(total)
                step = await floor.watch(asyncio.sleep(seconds))
                steps.append({"elsewhere": total - FEW, "cores": step["cores_used"]["web1"]})
        return steps

    with house.serving() as processes:
        alone, beside = uvloop.run(run(Floor(processes, 2 * players), processes["web1"]))
    return {"steps": [alone, beside], "met": beside["cores"] <= 1.25 * alone["cores"]}


def _play(floor, until):
    async def run():
        async with floor.open():
            await floor.admit(len(floor.players))
            return await floor.watch(until())

    return uvloop.run(run())


def _keeps_up(figure, p99_ms):
    p99s = [figure[name]["p99"] for name in LATENCIES]
    in_time = all(p99 is not None and p99 < p99_ms for p99 in p99s)
    searched = figure["search_behind_seconds"] <= SEARCH_BEHIND_SECONDS
    return in_time and searched and not figure["errors"]


def _judged(figure, house, p99_ms):
    books, memory = house.verify(), figure["memory_mb"]
    fits = memory["peak"] < MEMORY_MB and memory["end"] <= (1 + FLAT) * memory["middle"]
    return figure | {"books": books, "met": _keeps_up(figure, p99_ms) and fits and books["sound"]}

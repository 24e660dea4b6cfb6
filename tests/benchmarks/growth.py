"""What a long past costs: everyday requests, and the export and check of an audit pack."""

import shutil
import subprocess
import sys
import time
from functools import partial
from statistics import median

from django.test import Client

from ledger.models import Entry
from ledger.people import tokens
from tests.support import cast
from tests.support.servers import MANAGE

from . import history
from .figures import turn_by_turn

# Timings of the same work differ by about this much from run to run.
SAME = 1.25
PACK_MEMORY_MB = 200
# A child starts with its parent's peak, so a small parent has to stand between it and us.
_REPORT_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Regular:
    """The player with the longest history, at a table with two others."""

    def __init__(self, player):
        self.name = player.username
        secret = tokens.issue(player, "growth")[1]
        self.client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
        self.scene = cast.Scene("asian-stud", [self.name, "player1", "player2"], cast.FUNDS // 4)

    def requests(self):
        """Deal, give the requests by name, and finish the round once they have been made."""
        self.scene.act("deal")
        ante = self.scene.asked(self.name) | {"action": "ante", "amount": 500}
        path = f"/api/v1/tables/{self.scene.id}/moves/"
        yield "move", partial(self.client.post, path, ante, content_type="application/json")
        for name, path in (
            ("lobby", "tables/"),
            ("balance", "me/"),
            ("statement", "me/statement/"),
        ):
            yield name, partial(self.client.get, f"/api/v1/{path}")
        for name in ("player1", "player2"):
            self.scene.move(name, "pass")
        self.scene.finish()
        with_chips = self.scene.stacks()[self.name]
        if with_chips < 5000:
            self.scene.leave(self.name)
            self.scene.sit(self.name, cast.FUNDS // 4)


def give_a_past(entries):
    """Returns the player who took part in all of it. Their statement always fills a page."""
    players = history.enrol(max(entries // 1000, 5), "past")
    for _ in range(50):
        cast.deposit(players[0].username, 1)
    history.fill(players, entries=entries)
    return players[0]


def everyday(house, runs, entries):
    """Requests go through all of Django in this process, so that the network adds no noise."""
    regulars = {size: Regular(_books_of(house, size)) for size in (1000, entries)}

    def run(size):
        house.use(f"past{size}")
        spent = {}
        for _ in range(30):
            for name, request in regulars[size].requests():
                started = time.perf_counter()
                assert request().status_code == 200
                spent.setdefault(name, []).append(1000 * (time.perf_counter() - started))
        return {name: median(times) for name, times in spent.items()}

    small, large = turn_by_turn(runs, *[partial(run, size) for size in regulars])
    figure = {}
    for name in small[0]:
        few, many = (median(run[name] for run in side) for side in (small, large))
        figure[name] = {"ms": [round(few, 2), round(many, 2)], "growth": round(many / few, 2)}
    met = all(each["growth"] <= SAME for each in figure.values())
    return {"entries": list(regulars), **figure, "met": met}


def pack(house, entries):
    """One run of each command at each size: the larger takes minutes."""
    rows, costs = [], {"export": [], "verify": []}
    for size in (entries // 10, entries):
        _books_of(house, size)
        rows.append(Entry.objects.count())
        folder = house.folder / "pack"
        costs["export"].append(_cost(house, "export_ledger", "--out", folder))
        costs["verify"].append(_cost(house, "verify_ledger", "--pack", folder))
        shutil.rmtree(folder)
    figure = {
        name: {
            "seconds": [round(small[0], 1), round(large[0], 1)],
            "peak_mb": [small[1], large[1]],
            "growth": round(large[0] / small[0], 1),
        }
        for name, (small, large) in costs.items()
    }
    met = all(
        max(each["peak_mb"]) < PACK_MEMORY_MB and each["growth"] <= 10 * SAME
        for each in figure.values()
    )
    return {"entries": rows, **figure, "met": met}


def _books_of(house, entries):
    """Use a database of this size, made once. Returns its regular."""
    name = f"past{entries}"
    if house.postgres.sql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        house.use(name)
        return cast.user("past0")
    house.open_books(name)
    return give_a_past(entries)


def _cost(house, *words):
    """Seconds and peak megabytes."""
    command = [sys.executable, "-c", _REPORT_PEAK, *MANAGE, *map(str, words)]
    started = time.perf_counter()
    done = subprocess.run(command, env=house.environment(), check=True, stdout=subprocess.PIPE)
    return time.perf_counter() - started, round(int(done.stdout) / 1024)

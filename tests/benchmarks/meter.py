"""Reads the memory and processor time of process trees from /proc."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WEBS = ("web1", "web2")
OURS = (*WEBS, "clocks", "exports", "beat")


class Reading(NamedTuple):
    at: float
    # Resident in web, workers and beat. Pages that they share count once for each.
    megabytes: float
    cpu_seconds: dict


def read(processes):
    """`processes` are by name. This process is read too, as the generator."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # It has just ended.
            stats[int(path.parent.name)] = path.read_text().rpartition(") ")[2].split()

    def family(pid):
        children = [child for child, stat in stats.items() if int(stat[1]) == pid]
        return [stats[pid], *[stat for child in children for stat in family(child)]]

    trees = {name: family(process.popen.pid) for name, process in processes.items()}
    pages = sum(int(stat[21]) for name in OURS for stat in trees[name])
    # A process's own ticks, and those of its children that have ended.
    cpu = {
        name: sum(int(ticks) for stat in tree for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")
        for name, tree in trees.items()
    }
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    return Reading(time.time(), megabytes, cpu | {"generator": time.process_time()})


def cpu_between(first, last, per):
    """Each tree's processor seconds, divided by `per`."""
    return {
        name: round((seconds - first.cpu_seconds[name]) / per, 2)
        for name, seconds in last.cpu_seconds.items()
    }

"""Turns measurements into figures, and writes them down with the machine that they came from."""

import json
import os
import platform
import time
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from statistics import median

from tests.support.servers import ROOT


def rate(work, seconds):
    """How many times a second `work` can be called."""
    done, started = 0, time.perf_counter()
    while (spent := time.perf_counter() - started) < seconds:
        work()
        done += 1
    return done / spent


def turn_by_turn(runs, *sides):
    """Each side's results. They take turns, so that a slow spell of the machine falls on all."""
    for side in sides:
        side()  # To warm up.
    return zip(*[[side() for side in sides] for _ in range(runs)], strict=True)


def beside_peer(ours, peer, *, runs, unit, target=None):
    mine, theirs = turn_by_turn(runs, ours, peer)
    ratio = median(mine) / median(theirs)
    return {
        "unit": unit,
        "ours": round(median(mine), 1),
        "peer": round(median(theirs), 1),
        "ratio": round(ratio, 3),
        "target": target,
        "met": target is None or ratio >= target,
        "runs": {"ours": [round(run) for run in mine], "peer": [round(run) for run in theirs]},
    }


def spread_ms(seconds):
    ordered = sorted(seconds)
    shares = {"p50": 0.5, "p99": 0.99, "max": 1}
    return {"count": len(ordered)} | {
        name: round(1000 * ordered[ceil(share * len(ordered)) - 1], 1) if ordered else None
        for name, share in shares.items()
    }


def machine():
    described = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in described if line.startswith("model name"))
    return {
        "processor": next(models, platform.machine()),
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "python": platform.python_version(),
    }


def publish(file_name, name, figure):
    """Print a figure and keep it. The file's other figures stay, each with its own time."""
    path = ROOT / file_name
    kept = json.loads(path.read_text()) if path.exists() else {}
    taken = {"taken_at": datetime.now(UTC).isoformat(timespec="seconds"), "machine": machine()}
    path.write_text(json.dumps(kept | {name: figure | taken}, indent=1) + "\n")
    print(f"{name}: {'met' if figure['met'] else 'MISSED'} {json.dumps(figure)}", flush=True)

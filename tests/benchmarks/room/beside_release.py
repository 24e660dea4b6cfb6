"""How many players the house holds, and how many the first release does.

Each side runs its own `ramp`, whose players send what its own table page does.
"""

import json
import subprocess

from tests.support.servers import ROOT

from ..packs import todays_python
from ..release import Release
from .scenarios import MEMORY_MB

TARGET = 2


def measure(house, first, step, seconds):
    words = "-m", "tests.benchmarks.load", "ramp", "--step", step, "--step-seconds", seconds
    words += "--players", first, "--most", 4 * first
    release = Release(house.folder)
    release.python(*words, stdout=subprocess.DEVNULL)
    peer = _held(release.root)
    todays_python(*words, stdout=subprocess.DEVNULL)
    ours = _held(ROOT)
    ratio = round(ours["players"] / peer["players"], 3) if peer["players"] else None
    return {
        "unit": "players, at a p99 under 250 ms",
        "ours": ours["players"],
        "peer": peer["players"],
        "ratio": ratio,
        "target": TARGET,
        "met": (ratio or 0) >= TARGET and ours["megabytes"] < MEMORY_MB,
        "steps": {"ours": ours["steps"], "peer": peer["steps"]},
    }


def _held(root):
    ramp = json.loads((root / "load.json").read_text())["ramp"]
    held = ramp["steps"][:-1] if ramp["broke_at"] else ramp["steps"]
    return {
        "players": held[-1]["players"] if held else 0,
        "megabytes": held[-1]["memory_mb"]["peak"] if held else 0,
        "steps": ramp["steps"],
    }

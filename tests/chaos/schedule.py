"""Which fault strikes which part, and when. The seed decides all of it."""

from itertools import product
from random import Random
from typing import NamedTuple

WEBS = ("web1", "web2")
PARTS = (*WEBS, "worker1", "worker2", "beat1", "beat2", "redis", "postgres")
KINDS = ("kill", "freeze", "restart")
WAVE = 12


class Fault(NamedTuple):
    # Seconds into its wave.
    at: float
    part: str
    kind: str
    # How long the part stays dead or frozen.
    seconds: float


def waves(count, seed):
    """Return `count` faults in waves. A wave's faults overlap, and Feltbook recovers after it.

    Each wave starts by stopping both web processes at once, which chance alone would seldom do.
    The rest are drawn from a shuffled list of every fault for every part.
    """
    chance, unused, made = Random(seed), [], []
    for first in range(0, count, WAVE):
        size, blackout = min(WAVE, count - first), chance.uniform(3.5, 6)
        wave = [Fault(0, web, chance.choice(KINDS[:2]), blackout) for web in WEBS][:size]
        while len(wave) < size:
            unused = unused or chance.sample(list(product(PARTS, KINDS)), len(PARTS) * len(KINDS))
            part, kind = unused.pop()
            # The longest outlast the five seconds after which PostgreSQL ends a stalled writer.
            seconds = 0 if kind == "restart" else chance.uniform(0.5, 7)
            well_at = max((f.at + f.seconds + 1 for f in wave if f.part == part), default=0)
            wave.append(Fault(max(chance.uniform(0, size), well_at), part, kind, seconds))
        made.append(sorted(wave))
    return made

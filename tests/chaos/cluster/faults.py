"""The cluster's faults. A storm is many short faults, and it ends with the loss of one part."""

import errno
import re
import signal
import ssl
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import httpx

from .machines import APPS
from .network import ADDRESS, DATABASES, DELAYS_MS, WEBS, WORKERS, signal_all

STORM_SECONDS = 25
ROUTES = (
    *product(APPS, (*DATABASES, "wallet")),
    *product(APPS, ("store",)),
    *combinations(DATABASES, 2),
)
FELTBOOK = (*product(WEBS, ("web",)), *product(WORKERS, ("worker", "beat")))
PROXIES = tuple(product(APPS, ("pgbouncer", "haproxy")))


class Fault(NamedTuple):
    # Seconds into its storm.
    at: float
    kind: str
    target: tuple
    seconds: float
    # Milliseconds of delay, or seconds of skew.
    size: int


# Each kind's weight, targets, longest seconds and sizes.
KINDS = {
    "drop": (24, ROUTES, 5, [0]),
    "delay": (22, ROUTES, 5, DELAYS_MS),
    "skew": (5, [(name,) for name in APPS], 9, (-3600, -30, -2, 2, 30, 3600)),
    "freeze": (
        5,
        (*FELTBOOK, *PROXIES, *product(DATABASES, ("redis",)), ("store", "store")),
        6,
        [0],
    ),
    "kill": (2, (*FELTBOOK, *PROXIES), 3, [0]),
    "full disk": (1, [()], 6, [0]),
}


def storm(count, chance):
    """Faults overlap, but no two of one kind have one target at once."""
    made = []
    while len(made) < count:
        (kind,) = chance.choices(list(KINDS), [weight for weight, *_ in KINDS.values()])
        _, targets, longest, sizes = KINDS[kind]
        # Most are short, or Feltbook would be down throughout and would take no move to lose.
        at, seconds = chance.uniform(0, STORM_SECONDS), longest * max(chance.random() ** 2, 0.15)
        new = Fault(at, kind, chance.choice(targets), seconds, chance.choice(sizes))
        same = [old for old in made if (old.kind, old.target) == (kind, new.target)]
        if all(old.at + old.seconds < at or at + seconds < old.at for old in same):
            made.append(new)
    return sorted(made)


class Injector:
    def __init__(self, cluster, network, exports):
        self.cluster, self.network, self.exports = cluster, network, exports
        # The faults that were injected, and the greatest skew that Feltbook itself reported.
        self.struck, self.skew_seen = [], 0

    def counts(self):
        return Counter(self.struck)

    def inject(self, fault, began):
        time.sleep(max(began + fault.at - time.time(), 0))
        injector = {
            "drop": self.network.drop,
            "delay": partial(self.network.delay, ms=fault.size),
            "skew": partial(self._skewed, seconds=fault.size),
            "freeze": self._frozen,
            "kill": self._killed,
            "full disk": self._disks_full,
        }
        with injector[fault.kind](*fault.target):
            self.struck.append(fault.kind)
            time.sleep(fault.seconds)

    @contextmanager
    def _skewed(self, machine, seconds):
        self.cluster.set_clock(machine, seconds)
        yield
        with suppress(httpx.TransportError, ssl.SSLError):
            shown = self.cluster.ask_web(WEBS[0], "metrics").text
            skews = re.findall(r"^feltbook_clock_skew_seconds\S* -?(\S+)", shown, re.MULTILINE)
            self.skew_seen = max([self.skew_seen, *map(float, skews)])
        self.cluster.set_clock(machine, 0)

    @contextmanager
    def _frozen(self, machine, name):
        with (part := self.cluster.parts[machine, name]).busy:
            part.send(signal.SIGSTOP)
            yield
            part.send(signal.SIGCONT)

    @contextmanager
    def _killed(self, machine, name):
        with (part := self.cluster.parts[machine, name]).busy:
            part.stop()
            yield
            part.start()

    @contextmanager
    def _disks_full(self):
        """Fill every app machine's disk, since any might build the next export."""
        fillers = [self.cluster.disk(name) / f"filler{time.time()}" for name in APPS]
        for filler in fillers:
            try:
                with filler.open("wb", buffering=0) as file:
                    while True:
                        file.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        self.exports.soon.set()
        yield
        for filler in fillers:
            filler.unlink()

    # Each of these lasts until play is back.

    @contextmanager
    def _off(self, machine):
        """As in a power failure: no connection is closed, and nothing answers."""
        with ExitStack() as stack:
            stack.enter_context(self._isolated(machine))
            dead = ExitStack()
            for name in [name for there, name in self.cluster.parts if there == machine]:
                dead.enter_context(self._killed(machine, name))
            signal_all(machine, signal.SIGKILL, "postgres")
            yield
        dead.close()

    @contextmanager
    def _isolated(self, machine):
        with self._lost(machine), self.network.drop(machine, *ADDRESS):
            yield

    @contextmanager
    def _lost(self, machine):
        self.cluster.lost.add(machine)
        yield
        self.cluster.lost.discard(machine)

    @contextmanager
    def _primary_alone_then_off(self):
        """For three seconds it takes moves that no replica gets, if it is allowed to."""
        machine = self.cluster.primary()
        with ExitStack() as stack:
            with self.network.drop(machine, *DATABASES):
                time.sleep(3)
                stack.enter_context(self._off(machine))
            yield

    @contextmanager
    def _postgres_killed(self):
        signal_all(self.cluster.primary(), signal.SIGKILL, "postgres")
        yield

    @contextmanager
    def _primary_frozen(self):
        machine = self.cluster.primary()
        with self._lost(machine), self._frozen(machine, "patroni"):
            signal_all(machine, signal.SIGSTOP, "postgres")
            yield
            signal_all(machine, signal.SIGCONT, "postgres")

    def losses(self):
        """Return the losses by name, in the order in which they come."""
        cluster = self.cluster

        return {
            "primary isolated from its replicas, then off": self._primary_alone_then_off,
            "Redis master killed": lambda: self._killed(cluster.redis_master(), "redis"),
            "primary PostgreSQL killed": self._postgres_killed,
            "primary's machine off": lambda: self._off(cluster.primary()),
            "web machine off": lambda: self._off(WEBS[len(self.struck) % 2]),
            "primary isolated": lambda: self._isolated(cluster.primary()),
            "Redis master's machine off": lambda: self._off(cluster.redis_master()),
            "a replica's machine off": lambda: self._off(min(cluster.replicas())),
            "primary frozen": self._primary_frozen,
        }

"""This process's Prometheus metrics. `casino.server.monitoring` gathers those of all processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from ledger.core import clock
from ledger.core.refusals import Refusal

registry = CollectorRegistry()
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15)

moves = Counter(
    "feltbook_moves",
    "Moves sent by players, by what became of them.",
    ["result"],
    registry=registry,
)
move_seconds = Histogram(
    "feltbook_move_seconds",
    "Time to take a move, from asking for the table's lock to the push.",
    buckets=_SECONDS,
    registry=registry,
)
clock_lateness = Histogram(
    "feltbook_clock_lateness_seconds",
    "How long after its time a table's clock was attended to.",
    buckets=_SECONDS,
    registry=registry,
)
turns_run_out = Counter(
    "feltbook_turns_run_out",
    "Turns that reached their deadline: timed out, or restarted after an outage.",
    ["result"],
    registry=registry,
)
lock_fallbacks = Counter(
    "feltbook_lock_fallbacks",
    "Tables whose change could not be committed without a lock, and was tried again under it.",
    registry=registry,
)
sockets = Gauge("feltbook_sockets", "Open WebSockets.", registry=registry)
Gauge(
    "feltbook_clock_skew_seconds",
    "How far this machine's clock is ahead of the database's.",
    registry=registry,
).set_function(clock.machine_ahead)
ledger_checks = Counter(
    "feltbook_ledger_checks", "Daily checks of the books.", ["result"], registry=registry
)

# A series that first appears at 1 shows no increase, so each starts at 0.
for _counter, _results in (
    (moves, ("played", "repeated", "refused", "failed")),
    (turns_run_out, ("timed_out", "restarted")),
    (ledger_checks, ("sound", "fault")),
):
    for _result in _results:
        _counter.labels(_result)


@contextmanager
def timing_a_move() -> Iterator[None]:
    """Time a move, and count it if it raises. The caller counts a move that succeeds."""
    started = time.perf_counter()
    try:
        yield
    except Exception as error:
        moves.labels("refused" if isinstance(error, Refusal) else "failed").inc()
        raise
    finally:
        move_seconds.observe(time.perf_counter() - started)

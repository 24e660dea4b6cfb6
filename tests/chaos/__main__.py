"""`make chaos`. Prints its counts, and exits 1 on any breach."""

import argparse
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psycopg

from ..support import servers
from . import audit, house, pressure, schedule
from .clients import SLEEPY, TURN_SECONDS, Crowd
from .guests import Guests, wallet_over_tls

RECOVERY_SECONDS = 15
REDIS_ALONE_SECONDS = 6


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=36, help="besides those of Redis alone")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--redis-alone",
        nargs="*",
        choices=("kill", "freeze"),
        default=["kill", "freeze"],
        help="the faults that Redis suffers while all else is well",
    )
    parser.add_argument(
        "--pressure",
        nargs="*",
        choices=pressure.KINDS,
        default=pressure.KINDS,
        help="the troubles that come first, and kill no process",
    )
    parser.add_argument("--plant-double-payout", action="store_true", help="the run must fail")
    return parser.parse_args()


def recovery(served, crowd, since):
    """Seconds until each table's next step, a sweep and a push. Infinite if it never came.

    Web processes and polling stand in for the last two, so moving tables would not show them.
    """
    waiting, took = {*crowd.tables.values(), "the sweep", "the push"}, {}
    query = (
        "SELECT t.name, min(s.at) FROM games_step s JOIN games_round r ON r.id = s.round_id"
        f" JOIN games_table t ON t.id = r.table_id WHERE s.at > to_timestamp({since})"
        f" AND (t.name <> '{SLEEPY}' OR s.by = 'clock') GROUP BY t.name UNION"
        f" SELECT 'the sweep', at FROM games_pulse WHERE id = 2 AND at > to_timestamp({since})"
    )
    while waiting - set(took) and time.time() < since + 4 * RECOVERY_SECONDS:
        time.sleep(0.25)
        if (pushed_at := max(feed.pushed_at for feed in crowd.feeds)) > since:
            took.setdefault("the push", pushed_at - since)
        with suppress(psycopg.OperationalError):
            took = {name: at.timestamp() - since for name, at in served.sql(query)} | took
    return dict.fromkeys(waiting, float("inf")) | took


def play(served, crowd, guests, options):
    """Returns the faults, each recovery, and when Redis alone was down."""
    crowd.arrive()
    servers.wait_for(lambda: all(feed.view["round"] for feed in crowd.feeds), "the first rounds")
    waves = schedule.waves(options.faults, options.seed)
    waves = [
        [schedule.Fault(0, "redis", k, REDIS_ALONE_SECONDS)] for k in options.redis_alone
    ] + waves
    if waves:
        guests.arrive()
        recovery(served, crowd, time.time())  # Workers and beats may still be starting.
    recoveries, alone = [], []
    for number, wave in enumerate(waves, 1):
        served.strike(wave)
        recoveries.append(recovery(served, crowd, time.time()))
        if number <= len(options.redis_alone):
            alone.append((wave[0].kind, *served.parts["redis"].down[-1]))
            time.sleep(audit.PAGE_SECONDS)  # Or the next wave's delay would be put down to Redis.
        slowest = max(recoveries[-1].values())
        print(f"Wave {number} of {len(waves)}: all moving {slowest:.1f} s after it", flush=True)
        servers.wait_for(served.webs_listen, "the web processes", 90)
    crowd.close_tables()
    with suppress(TimeoutError):  # The audit will name what is left on the tables.
        servers.wait_for(lambda: all(f.view["status"] == "closed" for f in crowd.feeds), seconds=90)
    if waves:
        guests.settle()
    return [fault for wave in waves for fault in wave], recoveries, alone


def judge(served, crowd, guests, folder, faults, recoveries, alone):
    """Prints the counts, and returns the breaches."""
    steps, outages = audit.load_steps(served.sql), served.outages()
    turns, long_outages = list(audit.turns_timed_out(steps)), audit.real_outages(outages)
    interludes = [audit.Interlude.measure(*span, crowd.moves, crowd.feeds) for span in alone]
    rounds = served.sql(
        "SELECT game, count(*) FROM games_round WHERE status = 'finished' GROUP BY 1"
    )
    slowest = [max(took.values()) for took in recoveries] or [0]
    taken = sum(move.version is not None for move in crowd.moves)
    spanning = sum(any(a < end and b > start for a, b in long_outages) for _, start, end in turns)
    counts = {
        "Faults": f"{len(faults)}: {listed(Counter(fault.kind for fault in faults))}",
        "By part": listed(Counter(fault.part.rstrip("12") for fault in faults)),
        "Outages": f"{len(long_outages)} of over {audit.LONGEST_GAP} s",
        "Rounds": listed(dict(rounds)),
        "Moves": f"{taken} acknowledged, {len(crowd.moves) - taken} refused as too late",
        "Real cards": f"{len(crowd.cards)} acknowledged",
        "Deposits": f"{len(crowd.deposits)} acknowledged",
        "Requests and views": listed(crowd.wire.counts),
        "Time-outs": f"{len(turns)}, of which {spanning} on turns that met an outage",
        "Recovery": f"median {statistics.median(slowest):.1f} s, slowest {max(slowest):.1f} s",
    } | {
        f"Redis alone, {i.kind}": f"{i.moves} moves, the slowest {i.slowest_move:.2f} s;"
        f" pages at most {i.slowest_page:.2f} s behind"
        for i in interludes
    }
    counts |= {name: listed(counted) for name, counted in guests.counts().items() if counted}
    for name, value in counts.items():
        print(f"{name + ':':<22}{value}")
    return [
        *audit.moves_once(crowd.moves, steps, guests.players),
        *audit.cards_once(crowd.cards, served.sql),
        *audit.deposits_once(crowd.deposits, served.sql),
        *audit.money(crowd.deposits, steps, served.sql, guests.players),
        *(guests.breaches(steps) if guests.players else ()),
        *audit.pack(served.env, folder),
        *audit.fair_time_outs(turns, outages, TURN_SECONDS),
        *(breach for interlude in interludes for breach in interlude.breaches()),
        *(
            f"{name} stood for {seconds:.1f} s after wave {number}"
            for number, took in enumerate(recoveries, 1)
            for name, seconds in took.items()
            if seconds > RECOVERY_SECONDS
        ),
        *(f"{name} did not close" for (name,) in served.sql(audit.NOT_CLOSED)),
        *served.crashes,
        *crowd.wire.surprises,
    ]


def listed(counts):
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def main():
    options, started = read_options(), time.time()
    if not (
        servers.postgres_programs() and shutil.which("redis-server") and shutil.which("openssl")
    ):
        sys.exit("This needs PostgreSQL, redis-server and openssl to be installed.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are ended.
    folder = Path(tempfile.mkdtemp(prefix="feltbook-chaos-"))
    print(f"Seed {options.seed}. Logs are in {folder}, and stay there after a breach.", flush=True)
    entry = "tests.chaos.double_payout" if options.plant_double_payout else None
    with wallet_over_tls(folder) as wallet, house.running(folder, entry) as served:
        crowd = Crowd(served, options.seed)
        guests = Guests(served, crowd, wallet)
        try:
            servers.wait_for(lambda: served.sql("SELECT 1 FROM games_pulse"), "the first sweep", 90)
            pressed = pressure.Pressure(served, crowd).run(options.pressure)
            happened = play(served, crowd, guests, options)
        finally:
            crowd.go_home()
        for name, value in pressed.report.items():
            print(f"{name + ':':<22}{value}")
        breaches = pressed.breaches + judge(served, crowd, guests, folder, *happened)
    for breach in breaches:
        print(f"BREACH: {breach}")
    print(f"{len(breaches)} breaches, in {time.time() - started:.0f} s.")
    if not breaches:
        shutil.rmtree(folder)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())

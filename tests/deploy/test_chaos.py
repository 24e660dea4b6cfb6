import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from ..chaos import audit, schedule
from ..chaos.clients import Deposit, Move
from ..chaos.cluster import __main__ as cluster
from ..conftest import need
from ..support import servers

# One whose first five faults reach the web processes, a worker, a beat and PostgreSQL.
SEED = 312


def chaos(*words):
    need("PostgreSQL", servers.postgres_programs())
    need("Redis", shutil.which("redis-server"))
    need("OpenSSL", shutil.which("openssl"))
    command = [sys.executable, "-m", "tests.chaos", *words]
    return subprocess.run(command, cwd=servers.ROOT, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_a_short_chaos_run_finds_no_breach():
    struck = {fault.part.rstrip("12") for fault in schedule.waves(5, seed=SEED)[0]}
    assert struck == {"web", "worker", "beat", "postgres"}
    done = chaos("--faults", "5", "--seed", str(SEED), "--redis-alone", "kill", "--pressure")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Faults: +6", done.stdout)
    assert "settled by socket" in done.stdout
    assert re.search(r"Wallet's calls: .*credits accepted.*rollbacks accepted", done.stdout)


@pytest.mark.slow
def test_chaos_fails_on_a_planted_double_payout():
    done = chaos("--faults", "0", "--redis-alone", "--pressure", "--plant-double-payout")
    shutil.rmtree(re.search(r"Logs are in (\S+),", done.stdout)[1])
    assert done.returncode == 1
    assert "BREACH: money: wallet:" in done.stdout, done.stdout + done.stderr
    assert "BREACH: the pack does not verify" in done.stdout


def test_a_seed_gives_one_schedule_with_every_fault_for_every_part():
    waves = schedule.waves(36, seed=1)
    assert waves == schedule.waves(36, seed=1) != schedule.waves(36, seed=2)
    faults = [fault for wave in waves for fault in wave]
    assert len(faults) == 36
    assert len({(fault.part, fault.kind) for fault in faults}) == 24


def test_the_audit_names_a_move_that_was_lost_or_doubled():
    acknowledged = [Move(7, 1, {"round": 1, "prompt": 2, "action": "call"}, 0, 0, version=5)]
    step = audit.Step(1, 2, {"seat": 3, "action": "call"}, "player", [], 0, {3: 7})
    assert list(audit.moves_once(acknowledged, [step])) == []
    assert "missing" in next(audit.moves_once(acknowledged, []))
    assert "more often" in next(audit.moves_once(acknowledged, [step, step]))


@pytest.mark.slow
@pytest.mark.parametrize(("words", "status"), [([], 0), (["--asynchronous"], 1)])
def test_a_failover_loses_acknowledged_moves_only_to_an_asynchronous_replica(words, status):
    lacking = cluster.missing()
    need(", ".join(lacking), not lacking)
    command = [sys.executable, "-m", "tests.chaos.cluster", "--faults", "1", *words]
    done = subprocess.run(command, cwd=servers.ROOT, capture_output=True, text=True, check=False)
    shutil.rmtree(re.search(r"Logs are in (\S+),", done.stdout)[1], ignore_errors=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert ("an acknowledged move is missing" in done.stdout) == bool(words)


def test_the_audit_names_a_false_stamp_and_a_time_out_of_one_who_tried():
    late = audit.Step(1, 2, {"seat": 3}, "clock", [], 100, {3: 7})
    assert list(audit.only_the_idle_timed_out([late], {7})) == []
    assert "while trying" in next(audit.only_the_idle_timed_out([late], set()))
    sent = Move(7, 1, {"round": 1, "prompt": 2}, sent_at=99, answered_at=101, version=5)
    assert list(audit.true_times([sent], [late])) == []
    assert "31.0 s from" in next(audit.true_times([sent], [late._replace(at=130)]))


def test_the_audit_names_a_deposit_that_was_lost_or_doubled():
    acknowledged, row = [Deposit(7, 100, "k", 1)], (7, 100, "user:9:k", 1)
    assert list(audit.deposits_once(acknowledged, lambda _: [row])) == []
    assert "missing" in next(audit.deposits_once(acknowledged, lambda _: []))
    assert "more often" in next(audit.deposits_once(acknowledged, lambda _: [row, (*row[:3], 2)]))


@pytest.mark.parametrize(
    ("timed_out", "outages", "fair"),
    [
        (10, [], True),
        (9, [], False),
        (10, [(2, 4)], True),
        (10, [(2, 6)], False),
        (16, [(2, 6)], True),
        (10, [(9, 20)], True),
        (21, [(5, 20)], False),
    ],
)
def test_the_audit_wants_one_whole_turn_of_service_before_a_time_out(timed_out, outages, fair):
    assert (list(audit.fair_time_outs([(1, 0, timed_out)], outages, 10)) == []) == fair


def test_the_audit_names_slow_moves_and_stale_pages_while_redis_is_down():
    page = SimpleNamespace(table=1, seen=[(4, 0), (5, 9)])
    slow = Move(7, 1, {}, sent_at=1, answered_at=4, version=5)
    assert list(audit.Interlude.measure("kill", 0, 6, [slow], [page]).breaches()) == [
        "a move took 3.0 s during a kill of Redis",
        "a page was 5.0 s behind during a kill of Redis",
    ]
    assert "no move" in next(audit.Interlude.measure("kill", 0, 6, [], [page]).breaches())

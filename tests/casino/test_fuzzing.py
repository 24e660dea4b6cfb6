"""Run by `make slow`."""

import json
import subprocess
import sys
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from random import Random

import pytest

from games.models import Table
from games.rules.engine.errors import RuleError
from games.rules.fairness.proof import check_proof
from games.rules.jsonfile import decode, read_values
from games.rules.record import replay
from games.rules.registry import GAMES
from ledger.books.verify import verify_books
from ledger.users import sessions
from tests.games.audit.conftest import a_days_work
from tests.games.rules.test_examples import RECORDS
from tests.games.tables.test_proofs import cut_and_play
from tests.support import servers
from tests.support.cast import user

pytestmark = pytest.mark.slow
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**30,
    1.5,
    float("inf"),
    "",
    "As",
    "\ud800",
    [],
    [[]],
    {},
    {"a": 1},
]


def mutated(value, luck):
    """A copy with one part replaced, removed or repeated."""
    whole = spot = [deepcopy(value)]
    place = 0
    while isinstance(spot[place], dict | list) and spot[place] and luck.random() < 0.9:
        spot = spot[place]
        place = luck.choice(list(spot) if isinstance(spot, dict) else range(len(spot)))
    if spot is not whole and luck.random() < 0.2:
        del spot[place]
    else:
        spot[place] = luck.choice([*ODD, [spot[place]] * 2])
    return whole[0]


def test_no_record_crashes_the_reader():
    luck, refused = Random(0), 0
    for _ in range(60_000):
        data = json.dumps(mutated(luck.choice(RECORDS), luck)).encode()
        if luck.random() < 0.2:
            place = luck.randrange(len(data))
            data = data[:place] + luck.randbytes(2) + data[place + luck.randint(0, 3) :]
        with suppress(RuleError):
            for value in read_values(decode(data)):
                refused += isinstance(value, RuleError) or "error" in replay(value).result
    assert refused > 30_000


@pytest.mark.parametrize("game", GAMES)
def test_no_proof_crashes_the_checker(sqlite, game):
    luck, proof, refused = Random(0), cut_and_play(game), 0
    for _ in range(5000):
        try:
            check_proof(mutated(proof, luck))
        except RuleError:
            refused += 1
    assert refused > 3000


@pytest.mark.parametrize("name", [None, "player1", "dealer", "cashier", "supervisor", "auditor"])
def test_schemathesis_finds_no_server_error(postgres, house_env, tmp_path, name):
    a_days_work()
    signed = (
        ["-H", f"Authorization: Bearer {sessions.issue_token(user(name), 'fuzz')[1]}"]
        if name
        else []
    )
    env = house_env(postgres, CASINO_REQUESTS_PER_SECOND=5000, CASINO_SIGN_UP=1)
    with servers.Web(env, tmp_path / "log") as web:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{web.url}/api/v1/schema/",
        ]
        command += ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--seed=1", *signed]
        # Revoking its own token would end the role's run early.
        command += ["--max-examples=15", "--exclude-operation-id=revoke_token"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-4000:] + web.output()[-4000:]
    assert not Table.objects.exclude(fault="").exists()
    verify_books()

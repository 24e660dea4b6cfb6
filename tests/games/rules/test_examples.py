import json
from pathlib import Path

import pytest

from games.rules.record import replay
from games.rules.registry import GAMES

EXAMPLES = Path(__file__).parent / "examples"
RECORDS = [
    json.loads(line)
    for path in sorted(EXAMPLES.glob("*.jsonl"))
    for line in path.read_text().splitlines()
]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["name"])
def test_a_worked_round_replays_to_its_result(record):
    result = replay(record).result
    if "error" in result:
        result["error"] = True
    assert result == record["expect"]


def test_every_registered_game_has_examples():
    assert {record["game"] for record in RECORDS} == set(GAMES)

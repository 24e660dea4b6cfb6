"""Sums are kept for each player and for each pair. A ring's are those of its pairs."""

import json
from collections.abc import MutableMapping
from functools import lru_cache
from typing import Any

Json = dict[str, Any]
Sums = MutableMapping[str, Json]


@lru_cache(maxsize=4096)
def key_of(*players: str) -> str:
    return json.dumps(sorted(players), ensure_ascii=False, separators=(",", ":"))


@lru_cache(maxsize=4096)
def players_of(key: str) -> tuple[str, ...]:
    return tuple(json.loads(key))

"""A round's steps as they are stored.

While the round is in play, a step's columns hold what a spectator knows, and `hidden` the rest.
"""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from ledger.core.db import sql

from ...cards import vault
from ...models import Step
from ...rules.engine.felt import Event

# Bytes set aside for the secrets of a step, and for those of each kind of event in it.
_ROOM, _ROOM_FOR = 128, {"ask": 512, "move": 128, "card": 32}
_INSERT = (
    'INSERT INTO games_step (round_id, number, prompt, "by", at, move, events, hidden) VALUES {}'
)
_REVEAL = (
    f"{_INSERT} ON CONFLICT (round_id, number) DO UPDATE SET move = excluded.move,"
    " events = excluded.events, hidden = NULL WHERE games_step.hidden IS NOT NULL"
)


class Played(NamedTuple):
    """A `Step`, as much of it as play needs."""

    prompt: int | None
    move: dict[str, Any] | None
    by: str
    events: list[Event]


def played(prompt: int | None, move: dict[str, Any] | None, by: str, events: list[Any]) -> Played:
    return Played(prompt, move, by, list(map(tuple, events)))


def load_steps(round_id: int) -> list[Played]:
    """Of an ended round."""
    steps = Step.objects.filter(round=round_id).order_by("number")
    rows = steps.values_list("prompt", "move", "by", "events")
    return after_rewinds([played(*step) for step in rows])


def after_rewinds(steps: list[Played]) -> list[Played]:
    """No step is taken back. One that replaces a real card starts with a `rewind`, which undoes
    all events but the first `to`."""
    kept: list[Played] = []
    for step in steps:
        if step.events and step.events[0][0]["kind"] == "rewind":
            room = step.events[0][0]["to"]
            for place, earlier in enumerate(kept):
                kept[place] = earlier._replace(events=earlier.events[:room])
                room -= len(kept[place].events)
            step = step._replace(events=step.events[1:])
        kept.append(step)
    return kept


def with_secrets(step: Played, hidden: bytes, round_id: int, number: int) -> Played:
    chosen, private = orjson.loads(vault.decrypt(hidden, f"step {round_id} {number}"))
    events = [(public, own) for (public, _), own in zip(step.events, private, strict=False)]
    return Played(step.prompt, step.move and step.move | chosen, step.by, events)


def insert(
    round_id: int, first: int, steps: list[Played], now: datetime, *, hide: bool
) -> sql.Statement:
    return sql.with_rows(_INSERT, _rows(round_id, first, steps, now, hide))


def reveal(round_id: int, steps: list[Played], now: datetime) -> sql.Statement:
    """Writes the secrets of a round's stored steps in clear, as it ends."""
    return sql.with_rows(_REVEAL, _rows(round_id, 0, steps, now, hide=False))


def _rows(
    round_id: int, first: int, steps: list[Played], now: datetime, hide: bool
) -> list[tuple[Any, ...]]:
    at, rows = sql.stored_time(now), []
    for number, step in enumerate(steps, first):
        shown, hidden = _without_secrets(step, round_id, number) if hide else (step, None)
        texts = (
            shown.move and orjson.dumps(shown.move).decode(),
            orjson.dumps(shown.events).decode(),
        )
        rows.append((round_id, number, step.prompt, str(step.by), at, *texts, hidden))
    return rows


def _without_secrets(step: Played, round_id: int, number: int) -> tuple[Played, bytes]:
    """All see a move's action, its seat and its sums of chips. Nothing else of it is public."""
    move = step.move or {}
    seen = {name: value for name, value in move.items() if name == "action" or type(value) is int}
    chosen = {name: value for name, value in move.items() if name not in seen}
    secrets = orjson.dumps([chosen, [own for _, own in step.events]])
    room = _ROOM + sum(_ROOM_FOR.get(public["kind"], 5) for public, _ in step.events)
    shown = Played(
        step.prompt, seen or None, step.by, [(public, None) for public, _ in step.events]
    )
    return shown, vault.encrypt(secrets, f"step {round_id} {number}", room)

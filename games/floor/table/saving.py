"""Writes what was done at a table, as the last step of its transaction.

What a move writes is plain SQL, which shares the ledger's last trip to the database. Any other
change to a row is saved by the ORM.
"""

from datetime import datetime

import orjson
from django.db import models, transaction

from ledger import books
from ledger.db import sql

from ...models import Round, Table, VoidRequest
from ...rules.tally import Tally, tally
from . import clocks, lifecycle, outbox
from .state import TableState
from .view import Views

_CLOCKS = "asked_at", "deadline", "starts_at", "due_at"
_CHANGED_BY_PLAY: dict[type[models.Model], tuple[str, ...]] = {
    Table: ("version", "round_id", "button", "deck_number", "commitment", *_CLOCKS),
    Round: ("status", "ended_at", "house", "commission"),
}


def save(state: TableState) -> Views:
    """Write the postings, the new steps and the changed rows. Gives what each viewer is told of
    the change, which is pushed to them once the transaction has committed."""
    table = state.table
    lifecycle.release_and_schedule(state)
    was_due, table.due_at = table.due_at, clocks.next_due(state)
    batch = sql.Batch()
    settled_at = books.post(state.postings, batch).at if state.postings else state.now
    if state.new_steps:
        batch.add(_insert_steps(state))
    ended = state.round
    if ended and ended.status != Round.Status.LIVE and ended.ended_at is None:
        ended.ended_at = settled_at
        batch.add(*_insert_wagers(state, ended), _lapse_void_requests(ended))
    changed = bool(state.new_steps or state.postings) or any(state.changes())
    # Viewers go by the version, and so does whoever is waiting for the lock.
    table.version += changed
    for row, names in state.changes():
        usual = _CHANGED_BY_PLAY.get(type(row), ())
        if set(names).issubset(usual):
            batch.add(_update(row, usual))
        else:
            row.save(update_fields=names)
    batch.send()
    views = Views(state)
    if changed:
        due_at = table.due_at if table.due_at != was_due else None
        transaction.on_commit(lambda: outbox.sender.send(views, due_at))
    return views


def _insert_steps(state: TableState) -> sql.Statement:
    first, at = len(state.steps) - len(state.new_steps), sql.stored_time(state.now)
    return sql.with_rows(
        'INSERT INTO games_step (round_id, number, prompt, move, "by", events, at) VALUES {}',
        [
            (state.table.round_id, number, prompt, _json(move), str(by), _json(events), at)
            for number, (prompt, move, by, events) in enumerate(state.new_steps, first)
        ],
    )


def _insert_wagers(state: TableState, ended: Round) -> list[sql.Statement]:
    totals = tally((public for public, _ in state.events), void=ended.status == Round.Status.VOID)
    players, at = ended.players, sql.stored_time(ended.ended_at)
    rows = [(ended.pk, players[seat], seat, at, *total) for seat, total in totals.items()]
    columns = ", ".join(["round_id", "player_id", "seat", "ended_at", *Tally._fields])
    fed = [(by, row[1], ended.pk) for row in rows if (by := state.operators.get(row[1]))]
    inserts = (
        (f"INSERT INTO games_wager ({columns}) VALUES {{}}", rows),
        ("INSERT INTO ledger_feedwager (operator_id, player_id, round_id) VALUES {}", fed),
    )
    return [sql.with_rows(text, values) for text, values in inserts if values]


def _lapse_void_requests(ended: Round) -> sql.Statement:
    status = VoidRequest.Status
    return sql.Statement(
        "UPDATE games_voidrequest SET status = %s, decided_at = %s"
        " WHERE round_id = %s AND status = %s",
        [status.LAPSED.value, sql.stored_time(ended.ended_at), ended.pk, status.PENDING.value],
    )


def _update(row: models.Model, columns: tuple[str, ...]) -> sql.Statement:
    values = [getattr(row, column) for column in columns]
    return sql.Statement(
        f"UPDATE {row._meta.db_table} SET {' = %s, '.join(columns)} = %s WHERE id = %s",
        [*(sql.stored_time(v) if isinstance(v, datetime) else v for v in values), row.pk],
    )


def _json(value: object) -> str | None:
    return None if value is None else orjson.dumps(value).decode()

"""Writes what was done at a table, as the last step of its transaction.

What a move writes is plain SQL, which shares the ledger's last trip to the database. Any other
change to a row is saved by the ORM.
"""

from collections.abc import Iterator
from datetime import datetime

from django.db import models, transaction

from ledger import books
from ledger.core import clock
from ledger.core.db import sql

from ...models import Round, Seat, Table
from ...rules.tally import Tally, tally
from . import clocks, lifecycle, outbox, steps
from .state import TableState
from .view import Views

_CLOCKS = "asked_at", "deadline", "starts_at", "due_at"
_CHANGED_BY_PLAY: dict[type[models.Model], tuple[str, ...]] = {
    Table: ("version", "unpushed", "round_id", "button", "deck_number", "commitment", *_CLOCKS),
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
    if (round_ := state.round) and round_.ended_at is None:
        batch.add(*_write_steps(state, round_))
        if round_.status != Round.Status.LIVE:
            round_.ended_at = settled_at
            batch.add(*_insert_wagers(state, round_))
    played = bool(state.new_steps or state.postings)
    # Comparing rows is slow, and a move has no need of it here.
    edits = [] if played else [(type(row), set(names)) for row, names in state.changes()]
    changed = played or bool(edits)
    # A cut changes only its own player's view, which they get with the answer.
    only_a_cut = edits == [(Seat, {"cut"})]
    if changed:
        # Viewers go by the version, and so does whoever is waiting for the lock.
        table.version += 1
        table.unpushed = table.unpushed + 1 if only_a_cut else 0
    for row, names in state.changes():
        usual = _CHANGED_BY_PLAY.get(type(row), ())
        if set(names).issubset(usual):
            batch.add(_update(row, usual))
        else:
            row.save(update_fields=names)
    batch.send()
    views = Views(state)
    if changed:
        wake_at = _wake_at(table) if table.due_at != was_due else None
        transaction.on_commit(lambda: outbox.sender.send(views, wake_at, push=not only_a_cut))
    return views


def _wake_at(table: Table) -> datetime | None:
    """Return the table's new due time, unless a sweep will queue its wake-up.

    A turn's deadline is left to the sweep, because its player nearly always moves first.
    """
    is_near = table.due_at and table.due_at < clock.now() + outbox.HORIZON
    return table.due_at if is_near or table.due_at == table.starts_at else None


def _write_steps(state: TableState, round_: Round) -> Iterator[sql.Statement]:
    live, stored = round_.status == Round.Status.LIVE, state.stored_steps
    if state.new_steps:
        yield steps.insert(round_.pk, len(stored), state.new_steps, state.now, hide=live)
    if stored and not (live or state.key_missing):
        yield steps.reveal(round_.pk, stored, state.now)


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


def _update(row: models.Model, columns: tuple[str, ...]) -> sql.Statement:
    values = [getattr(row, column) for column in columns]
    return sql.Statement(
        f"UPDATE {row._meta.db_table} SET {' = %s, '.join(columns)} = %s WHERE id = %s",
        [*(sql.stored_time(v) if isinstance(v, datetime) else v for v in values), row.pk],
    )

"""Collects inserts, updates and deletes, and sends them to PostgreSQL as one statement.

Each kind of write travels as one JSON array. So the statement's text does not depend on the number
of rows, and it can be prepared. SQLite has no writable common table expressions, and runs the same
writes one by one in a transaction.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from django.db import connection, transaction
from django.db.models import Model

from . import sql

Values = dict[str, Any]
# How long a group waits for a row that another transaction has locked, before it fails.
_LOCK_TIMEOUT = "100ms"


class _Kind(NamedTuple):
    verb: Literal["insert", "update", "delete"]
    model: type[Model]
    columns: tuple[str, ...]


class Writes:
    """Writes that commit together. No two of them may touch the same row.

    For `send_if_unchanged`, `owner` and `version` identify the row that guards them.
    """

    def __init__(self, owner: int = 0, version: int = 0) -> None:
        self.owner, self.version = owner, version
        self.rows: dict[_Kind, list[Values]] = defaultdict(list)

    def insert(self, model: type[Model], values: Values) -> None:
        self._add(_Kind("insert", model, tuple(values)), values)

    def update(self, model: type[Model], values: Values) -> None:
        """`values` must include the row's `id`."""
        self._add(_Kind("update", model, tuple(values)), values)

    def delete(self, model: type[Model], matching: Values) -> None:
        self._add(_Kind("delete", model, tuple(matching)), matching)

    def send(self) -> None:
        """Call this inside a transaction that has locked the rows."""
        if connection.vendor != "postgresql":
            _send_one_by_one(self)
        elif self.rows:
            parts, values = _parts([self])
            statement = f"WITH owners AS (SELECT ARRAY[%s::bigint] AS ids), {parts} SELECT 1"
            sql.run(statement, [self.owner, *values])

    def _add(self, kind: _Kind, values: Values) -> None:
        self.rows[kind].append({"owner": self.owner, **values})


def send_if_unchanged(model: type[Model], group: Sequence[Writes], until: float) -> set[int]:
    """Compare and set: commit each owner's writes if its row of `model` still has their version.

    Returns the owners whose writes were committed. An owner that another transaction has locked is
    left out at once. On PostgreSQL, so is every owner after `until`, a Unix time by its clock.
    """
    table = model._meta.db_table
    if connection.vendor != "postgresql":
        with transaction.atomic(savepoint=False):
            current = [each for each in group if sql.exists(model, **_guard(each))]
            for writes in current:
                _send_one_by_one(writes)
        return {writes.owner for writes in current}
    parts, values = _parts(group)
    statement = f"""
        WITH locked AS MATERIALIZED (
            SELECT found.id FROM json_to_recordset(%s::json) AS guard (id bigint, version bigint),
            LATERAL (
                SELECT id FROM {table} WHERE id = guard.id AND version = guard.version
                FOR NO KEY UPDATE SKIP LOCKED
            ) found
        ), owners AS MATERIALIZED (
            SELECT array_agg(id) AS ids, set_config('lock_timeout', '{_LOCK_TIMEOUT}', true)
            FROM locked WHERE clock_timestamp() < to_timestamp(%s)
        ){parts and ", "}{parts}
        SELECT ids FROM owners"""
    ((owners,),) = sql.run(statement, [sql.as_json([*map(_guard, group)]), until, *values])
    return set(owners or ())


def _guard(writes: Writes) -> Values:
    return {"id": writes.owner, "version": writes.version}


def _parts(group: Iterable[Writes]) -> tuple[str, list[str]]:
    """Return a common table expression for each kind of write, and the rows of each."""
    rows: dict[str, list[Values]] = defaultdict(list)
    for writes in group:
        for kind, values in writes.rows.items():
            rows[_for_postgresql(kind)] += values
    texts = sorted(rows)
    parts = (f"part{number} AS ({text})" for number, text in enumerate(texts))
    return ", ".join(parts), [sql.as_json(rows[text]) for text in texts]


@cache
def _for_postgresql(kind: _Kind) -> str:
    table, names = kind.model._meta.db_table, [f'"{name}"' for name in kind.columns]
    types = (field.db_type(connection) for field in _fields(kind))
    record = ", ".join(f"{name} {type_}" for name, type_ in zip(names, types, strict=True))
    rows = f"json_to_recordset(%s::json) AS new (owner bigint, {record})"
    owned = sql.rarely("new.owner = ANY ((SELECT ids FROM owners)::bigint[])")
    if kind.verb == "insert":
        listed = ", ".join(names)
        return f"INSERT INTO {table} ({listed}) SELECT {listed} FROM {rows} WHERE {owned}"
    if kind.verb == "update":
        changes = ", ".join(f"{name} = new.{name}" for name in names if name != '"id"')
        return f"UPDATE {table} old SET {changes} FROM {rows} WHERE old.id = new.id AND {owned}"
    same = " AND ".join(f"old.{name} = new.{name}" for name in names)
    return f"DELETE FROM {table} old USING {rows} WHERE {same} AND {owned}"


def _send_one_by_one(writes: Writes) -> None:
    with connection.cursor() as cursor:
        database = cursor.db
        for kind, rows in writes.rows.items():
            text, fields = _for_sqlite(kind)
            stored = [[f.get_db_prep_save(row[f.column], database) for f in fields] for row in rows]
            cursor.executemany(text, stored)


@cache
def _for_sqlite(kind: _Kind) -> tuple[str, list[Any]]:
    """Return the statement, and the field of each of its values."""
    table, fields = kind.model._meta.db_table, _fields(kind)
    if kind.verb == "insert":
        names = ", ".join(f'"{name}"' for name in kind.columns)
        return f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})", fields
    pairs = [f'"{name}" = %s' for name in kind.columns]
    if kind.verb == "update":
        text = f"UPDATE {table} SET {', '.join(pairs)} WHERE id = %s"
        return text, [*fields, kind.model._meta.pk]
    return f"DELETE FROM {table} WHERE {' AND '.join(pairs)}", fields


def _fields(kind: _Kind) -> list[Any]:
    by_column = {field.column: field for field in kind.model._meta.fields}
    return [by_column[name] for name in kind.columns]

"""Runs the few hand-written statements: those that every move needs.

Building a query in the ORM, and planning it in PostgreSQL, each cost several times what it takes to
run it. So each connection prepares these once, unless it is behind a pooler, where the next
transaction may find itself on a server connection that has not.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

import psycopg
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections
from django.db.models import Model
from psycopg.types.datetime import TimestamptzLoader
from psycopg.types.numeric import Int8Dumper

from .postgresql.link import Link

_MAX_PREPARED = 300
# A longer list of rows is too seldom the same length twice to be worth preparing.
_MAX_ROWS_PREPARED = 64
# Longer statements come in too many combinations to be worth joining.
_MAX_VALUES_JOINED = 30


class Statement(NamedTuple):
    text: str
    values: Sequence[Any]
    # Only for a text that is one of a fixed few.
    prepare: bool = True


def run(text: str, values: Sequence[Any], prepare: bool = True) -> list[Any]:
    """The rows that a statement gives, if any."""
    database = connections[DEFAULT_DB_ALIAS]
    if not prepare or database.vendor != "postgresql":
        with database.cursor() as plain:
            plain.execute(text, values)
            return plain.fetchall() if plain.description else []
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    cursor, numbered = _preparing_cursor(database.connection, text)
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    wrap(cursor).execute(numbered, values)
    return cursor.fetchall() if cursor.rownumber is not None else []


def read_first(text: str, values: Sequence[Any]) -> list[Any]:
    """For a request's first query, which can stand in for Django's check of a kept connection."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection and not (database.health_check_done or database.in_atomic_block):
        database.health_check_done = True
        try:
            return run(text, values)
        except (OperationalError, InterfaceError):
            database.close()
    return run(text, values)


def exists(model: type[Model], **columns: object) -> bool:
    """Whether any row has these values. It spares building a query that seldom finds one."""
    where = " AND ".join(f"{column} = %s" for column in columns)
    return bool(
        run(f"SELECT 1 FROM {model._meta.db_table} WHERE {where} LIMIT 1", [*columns.values()])
    )


class Batch:
    """Writes that wait to be sent together. None may give rows, or touch another's."""

    def __init__(self) -> None:
        self._statements: list[Statement] = []

    def add(self, *statements: Statement) -> None:
        self._statements += statements

    def send(self) -> None:
        """PostgreSQL takes the short ones in one trip."""
        short, joins = [], connection.vendor == "postgresql"
        for statement in self._statements:
            if joins and len(statement.values) <= _MAX_VALUES_JOINED:
                short.append(statement)
            else:
                run(*statement)
        if short:
            *others, last = (each.text for each in short)
            parts = ", ".join(f"part{number} AS ({text})" for number, text in enumerate(others))
            values = [value for each in short for value in each.values]
            run(f"WITH {parts} {last}" if others else last, values)
        self._statements = []


def with_rows(text: str, rows: Sequence[Sequence[Any]]) -> Statement:
    """A statement in which `{}` stands for these rows, as in `(1, 2), (3, 4)`."""
    marks = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
    values = [value for row in rows for value in row]
    return Statement(text.format(marks), values, len(rows) <= _MAX_ROWS_PREPARED)


def stored_time(moment: datetime | None) -> Any:
    return moment and connection.ops.adapt_datetimefield_value(moment)


def _preparing_cursor(link: Link, text: str) -> tuple[Any, str]:
    """A cursor of the statement's own, which remembers how to convert its columns, and the text
    with PostgreSQL's `$1` for each `%s`. They last as long as the connection."""
    cursors: dict[str, tuple[Any, str]] = vars(link).setdefault("cursors_by_text", {})
    if text not in cursors:
        # The ORM's own cursors bind their values on this side, and are never prepared.
        link.prepare_threshold, link.prepared_max = None if link.pooled else 0, _MAX_PREPARED
        if len(cursors) == _MAX_PREPARED:
            del cursors[next(iter(cursors))]
        cursor = psycopg.RawCursor(link)
        # Otherwise each size of number would make it another statement.
        cursor.adapters.register_dumper(int, Int8Dumper)
        # Compiled, unlike Django's. Both give UTC, which is the connection's zone.
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
        numbers = count(1)
        cursors[text] = cursor, re.sub("%s", lambda _: f"${next(numbers)}", text)
    return cursors[text]

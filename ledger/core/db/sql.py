"""Runs the few hand-written statements: those that every move needs.

Building a query in the ORM, and planning it in PostgreSQL, each cost several times what it takes to
run it. So with `CASINO_DATABASE_DIRECT`, each connection prepares these statements once. Behind a
pooler it cannot, because the next transaction may run on another server connection.
"""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

import orjson
import psycopg
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections
from django.db.models import Model
from psycopg.types.datetime import TimestamptzLoader
from psycopg.types.numeric import Int8Dumper

Row = TypeVar("Row", bound=Model)

_MAX_PREPARED = 300
# A longer list of rows seldom has the same length twice, so it is not worth preparing.
_MAX_ROWS_PREPARED = 64
# Longer statements come in too many combinations to be worth joining.
_MAX_VALUES_JOINED = 30


class Statement(NamedTuple):
    text: str
    values: Sequence[Any]
    # Only statements whose text comes from a small fixed set should be prepared.
    prepare: bool = True


def run(text: str, values: Sequence[Any], prepare: bool = True) -> list[Any]:
    """Execute a statement, and return its rows, if any."""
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
    """Run a request's first query, in place of Django's health check of a reused connection."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection and not (database.health_check_done or database.in_atomic_block):
        database.health_check_done = True
        try:
            return run(text, values)
        except (OperationalError, InterfaceError):
            database.close()
    return run(text, values)


def exists(model: type[Model], **columns: object) -> bool:
    """Return whether any row has these values, without the cost of building an ORM query."""
    where = " AND ".join(f"{column} = %s" for column in columns)
    return bool(
        run(f"SELECT 1 FROM {model._meta.db_table} WHERE {where} LIMIT 1", [*columns.values()])
    )


class Batch:
    """Collects writes to send together. None may return rows, or touch another write's rows."""

    def __init__(self) -> None:
        self._statements: list[Statement] = []

    def add(self, *statements: Statement) -> None:
        self._statements += statements

    def send(self) -> None:
        """On PostgreSQL, the short statements are joined into one round trip."""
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
    """Build a statement in which `{}` is replaced by these rows, as in `(1, 2), (3, 4)`."""
    marks = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
    values = [value for row in rows for value in row]
    return Statement(text.format(marks), values, len(rows) <= _MAX_ROWS_PREPARED)


def stored_time(moment: datetime | None) -> Any:
    return moment and connection.ops.adapt_datetimefield_value(moment)


def _preparing_cursor(opened: psycopg.Connection, text: str) -> tuple[Any, str]:
    """Return the statement's cursor, and its text with `$1`, `$2`... in place of each `%s`.

    Both are cached on the connection, because a cursor remembers how to convert its columns.
    """
    cursors: dict[str, tuple[Any, str]] = vars(opened).setdefault("cursors_by_text", {})
    if text not in cursors:
        # The ORM's own cursors bind their values on this side, and are never prepared.
        opened.prepare_threshold = 0 if settings.CASINO_DATABASE_DIRECT else None
        opened.prepared_max = _MAX_PREPARED
        if len(cursors) == _MAX_PREPARED:
            del cursors[next(iter(cursors))]
        cursor = psycopg.RawCursor(opened)
        # Otherwise each size of integer would need its own prepared statement.
        cursor.adapters.register_dumper(int, Int8Dumper)
        # This loader is compiled, unlike Django's. Both return UTC.
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
        numbers = count(1)
        cursors[text] = cursor, re.sub("%s", lambda _: f"${next(numbers)}", text)
    return cursors[text]


def read_time(stored: datetime | str) -> datetime:
    moment = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# A row may have come packed in JSON, where a time is text and SQLite's flags are numbers.
_READERS: dict[str, Callable[[Any], Any]] = {
    "JSONField": orjson.loads,
    "DateTimeField": read_time,
    "BooleanField": bool,
}


class Columns(Generic[Row]):
    """One model's columns in a hand-written SELECT. A field that is left out is deferred."""

    def __init__(self, model: type[Row], alias: str, *only: str) -> None:
        fields = [f for f in model._meta.fields if not only or f.primary_key or f.name in only]
        self.sql = ", ".join(f'{alias}."{field.column}"' for field in fields)
        self._model, self._names = model, [field.attname for field in fields]
        kinds = enumerate(field.get_internal_type() for field in fields)
        self._readers = [(place, _READERS[kind]) for place, kind in kinds if kind in _READERS]

    def take(self, row: list[Any]) -> Row:
        """Make the model from the start of a row, and remove those columns from the row."""
        values = row[: len(self._names)]
        del row[: len(values)]
        for place, read in self._readers:
            if values[place] is not None:
                values[place] = read(values[place])
        return self._model.from_db(DEFAULT_DB_ALIAS, self._names, values)

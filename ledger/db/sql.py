"""Plain SQL for the few statements that every move runs.

Building a query in the ORM, and planning it in PostgreSQL, each cost several times what it takes to
run it. So these statements are written once, and each connection prepares them once.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

import psycopg
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections
from psycopg.types.datetime import TimestamptzLoader
from psycopg.types.numeric import Int8Dumper

# A longer list of rows is too seldom the same length twice to be worth preparing.
_MOST_ROWS_PREPARED = 64
# Long statements come in too many combinations to be worth joining.
_MOST_VALUES_JOINED = 60
_MOST_PREPARED = 300
_this_thread = threading.local()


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
    with database.wrap_database_errors:
        cursor, numbered = _cursor_for(text, database.connection)
        database.validate_no_broken_transaction()
        logged = database.queries_logged
        (database.make_debug_cursor(cursor) if logged else cursor).execute(numbered, values)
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


def write(*statements: Statement) -> None:
    """Run statements that give no rows, and that do not touch each other's.

    PostgreSQL takes several short ones in one trip.
    """
    if (held := getattr(_this_thread, "held", None)) is not None:
        held += statements
        return
    most = _MOST_VALUES_JOINED if connection.vendor == "postgresql" else 0
    trips: list[list[Statement]] = []
    size = 0
    for statement in statements:
        size += len(statement.values)
        if not trips or size > most:
            trips.append([])
            size = len(statement.values)
        trips[-1].append(statement)
    for trip in trips:
        text = _joined(*[each.text for each in trip]) if trip[1:] else trip[0].text
        run(text, [value for each in trip for value in each.values], trip[0].prepare)


@contextmanager
def writing_together() -> Iterator[None]:
    """Hold every `write` until the block ends. Nothing inside may read what they write."""
    held: list[Statement] = []
    _this_thread.held = held
    try:
        yield
    finally:
        _this_thread.held = None
    write(*held)


def listing(text: str, rows: Sequence[Sequence[Any]]) -> Statement:
    """`{}` in the text stands for the rows, as in `(1, 2), (3, 4)`."""
    prepare = len(rows) <= _MOST_ROWS_PREPARED
    marked = (_kept_with_marks if prepare else _with_marks)(text, len(rows), len(rows[0]))
    return Statement(marked, [value for row in rows for value in row], prepare)


def for_update() -> str:
    """Ends a SELECT that locks its rows. SQLite's transaction is its lock."""
    return " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""


def stored_time(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def _cursor_for(text: str, link: psycopg.Connection[Any]) -> tuple[Any, str]:
    """A cursor of the statement's own, which remembers how to convert its columns, and the text
    with PostgreSQL's `$1` for each `%s`."""
    if getattr(_this_thread, "link", None) is not link:
        _this_thread.link, _this_thread.cursors = link, {}
        # The ORM's own cursors bind their values on this side, and are never prepared.
        link.prepare_threshold, link.prepared_max = 0, _MOST_PREPARED
    cursors: dict[str, tuple[Any, str]] = _this_thread.cursors
    if text not in cursors:
        if len(cursors) == _MOST_PREPARED:
            del cursors[next(iter(cursors))]
        cursor = psycopg.RawCursor(link)
        # Otherwise each size of number would make it another statement.
        cursor.adapters.register_dumper(int, Int8Dumper)
        # Compiled, unlike Django's. Both give UTC, which is the connection's zone.
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
        numbers = count(1)
        cursors[text] = cursor, re.sub("%s", lambda _: f"${next(numbers)}", text)
    return cursors[text]


@lru_cache(maxsize=_MOST_PREPARED)
def _joined(*texts: str) -> str:
    parts = ", ".join(f"part{number} AS ({text})" for number, text in enumerate(texts[:-1]))
    return f"WITH {parts} {texts[-1]}"


def _with_marks(text: str, rows: int, columns: int) -> str:
    return text.format(", ".join([f"({', '.join(['%s'] * columns)})"] * rows))


_kept_with_marks = cache(_with_marks)

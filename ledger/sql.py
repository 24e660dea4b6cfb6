"""Plain SQL for the few statements that every move runs, and the models that go in and out of it.

Building a query in the ORM, and planning it in PostgreSQL, each cost several times what it takes to
run it. So these statements are written once, and each connection prepares them once.
"""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from psycopg.types.numeric import Int8Dumper

Row = TypeVar("Row", bound=models.Model)

# A longer list of rows is too seldom the same length twice to be worth preparing.
_MOST_ROWS_PREPARED = 8
_this_thread = threading.local()


def run(sql: str, values: Sequence[Any]) -> list[Any]:
    """The rows that a statement gives, if any. Its text must be one of a fixed few."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        return _run_once(sql, values)
    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = _cursor_for(sql, database.connection)
        wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
        wrap(cursor).execute(sql, values)
        return cursor.fetchall() if cursor.rownumber is not None else []


def run_for_rows(sql: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
    """The same, with `{}` standing for a list of rows such as `(1, 2), (3, 4)`."""
    values = [value for row in rows for value in row]
    if len(rows) > _MOST_ROWS_PREPARED:
        return _run_once(_with_marks(sql, len(rows), len(rows[0])), values)
    return run(_kept_with_marks(sql, len(rows), len(rows[0])), values)


def for_update() -> str:
    """Ends a SELECT that locks its rows. SQLite's transaction is its lock."""
    return " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""


def insert(model: type[models.Model], rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row names the same fields, and leaves out none but the id."""
    if rows:
        stored = [_stored(model, row) for row in rows]
        run_for_rows(_insert_text(model, *rows[0]), stored)


def update(row: models.Model, names: Sequence[str]) -> None:
    values = _stored(type(row), {name: getattr(row, name) for name in names})
    run(_update_text(type(row), *names), [*values, row.pk])


class Columns(Generic[Row]):
    """A model's part of a SELECT. Fields that are left out are fetched if they are ever read."""

    def __init__(self, model: type[Row], alias: str, *only: str) -> None:
        fields = [
            field
            for field in model._meta.concrete_fields
            if not only or field.primary_key or field.name in only
        ]
        self.model, self.names = model, [field.attname for field in fields]
        self._sql = ", ".join(f'{alias}."{field.column}"' for field in fields)
        self._readers = [
            (place, _READERS[field.get_internal_type()])
            for place, field in enumerate(fields)
            if field.get_internal_type() in _READERS
        ]

    def __str__(self) -> str:
        return self._sql

    def take(self, row: list[Any]) -> Row:
        """Make the model from the start of a row, and remove those columns from the row."""
        values = row[: len(self.names)]
        del row[: len(values)]
        for place, read in self._readers:
            if values[place] is not None:
                values[place] = read(values[place])
        return self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


_READERS: dict[str, Callable[[Any], Any]] = {"JSONField": json.loads, "DateTimeField": _aware}


def _run_once(sql: str, values: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall() if cursor.description else []


def _cursor_for(sql: str, link: psycopg.Connection[Any]) -> psycopg.Cursor[Any]:
    """A cursor that is kept for one statement remembers how to convert its columns."""
    if getattr(_this_thread, "link", None) is not link:
        _this_thread.link, _this_thread.cursors = link, {}
        # The ORM's own cursors bind their values on this side, and are never prepared.
        link.prepare_threshold, link.prepared_max = 0, 200
    cursors: dict[str, psycopg.Cursor[Any]] = _this_thread.cursors
    if sql not in cursors:
        cursors[sql] = psycopg.Cursor(link)
        # Otherwise each size of number would make it another statement.
        cursors[sql].adapters.register_dumper(int, Int8Dumper)
    return cursors[sql]


def _with_marks(sql: str, rows: int, columns: int) -> str:
    return sql.format(", ".join([f"({', '.join(['%s'] * columns)})"] * rows))


_kept_with_marks = cache(_with_marks)


def _field(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name)


def _stored(model: type[models.Model], row: Mapping[str, Any]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [_field(model, name).get_db_prep_save(value, database) for name, value in row.items()]


@cache
def _insert_text(model: type[models.Model], *names: str) -> str:
    columns = ", ".join(f'"{_field(model, name).column}"' for name in names)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {{}}"


@cache
def _update_text(model: type[models.Model], *names: str) -> str:
    changes = ", ".join(f'"{_field(model, name).column}" = %s' for name in names)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s"

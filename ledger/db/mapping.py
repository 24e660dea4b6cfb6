"""Takes models in and out of the statements that `ledger.db.sql` runs."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, models
from django.db.models.base import ModelState

from .sql import Statement, listing, run, stored_time

Row = TypeVar("Row", bound=models.Model)


def inserting(model: type[models.Model], rows: Sequence[Mapping[str, Any]]) -> Statement:
    """Each row names the same fields, and leaves out none but the id."""
    return listing(_insert_text(model, *rows[0]), [_stored(model, row) for row in rows])


def updating(row: models.Model, names: Sequence[str]) -> Statement:
    values = _stored(type(row), {name: getattr(row, name) for name in names})
    return Statement(_update_text(type(row), *names), [*values, row.pk])


def create(row: models.Model) -> None:
    """As `row.save()` for a new row, which is given its id."""
    given = {f.attname: getattr(row, f.attname) for f in row._meta.fields if not f.primary_key}
    text, values, _ = inserting(type(row), [given])
    ((row.pk,),) = run(f"{text} RETURNING id", values)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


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

    def take(self, row: list[Any], **related: models.Model) -> Row:
        """Make the model from the start of a row, and remove those columns from the row."""
        values = row[: len(self.names)]
        del row[: len(values)]
        for place, read in self._readers:
            if values[place] is not None:
                values[place] = read(values[place])
        # As unpickling would. A model's constructor takes longer than the query did.
        made, state = self.model.__new__(self.model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        state.fields_cache = related
        vars(made).update(zip(self.names, values, strict=True), _state=state)
        return made


def _aware(stored: datetime | str) -> datetime:
    moment = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# A row may have come packed in JSON, where a time is text and SQLite's flags are numbers.
_READERS: dict[str, Callable[[Any], Any]] = {
    "JSONField": orjson.loads,
    "DateTimeField": _aware,
    "BooleanField": bool,
}
_WRITERS: dict[str, Callable[[Any], Any]] = {
    "JSONField": lambda value: orjson.dumps(value).decode(),
    "DateTimeField": stored_time,
    # It may be given a member of its choices.
    "CharField": str,
}


def _field(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name)


def _stored(model: type[models.Model], row: Mapping[str, Any]) -> list[Any]:
    writers = _writers(model, *row)
    return [
        value if write is None or value is None else write(value)
        for write, value in zip(writers, row.values(), strict=True)
    ]


@cache
def _writers(model: type[models.Model], *names: str) -> list[Callable[[Any], Any] | None]:
    return [_WRITERS.get(_field(model, name).get_internal_type()) for name in names]


@cache
def _insert_text(model: type[models.Model], *names: str) -> str:
    columns = ", ".join(f'"{_field(model, name).column}"' for name in names)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {{}}"


@cache
def _update_text(model: type[models.Model], *names: str) -> str:
    changes = ", ".join(f'"{_field(model, name).column}" = %s' for name in names)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s"

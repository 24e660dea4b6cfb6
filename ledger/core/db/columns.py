"""Makes models from the rows of a hand-written SELECT, which may hold several models each."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, models

Row = TypeVar("Row", bound=models.Model)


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
    """A model's part of a SELECT. Fields that are left out are fetched if they are ever read."""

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

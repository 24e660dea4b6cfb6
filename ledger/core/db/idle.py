"""Lifts PostgreSQL's limit on idle transactions, for commands that compute between statements."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection


@contextmanager
def no_idle_limit() -> Iterator[None]:
    """Applies to each transaction that this thread begins inside it. The lock time-out stays.

    The limit frees the locks of a frozen process, so work that runs beside live play must keep it.
    """
    database: Any = connection
    before, database.idle_limit = getattr(database, "idle_limit", True), False
    try:
        yield
    finally:
        database.idle_limit = before

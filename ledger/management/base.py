"""What the house's commands share."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from getpass import getpass
from typing import Any

import click
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError, connection

from ..books.chain import BooksFault
from ..core.refusals import Refusal

_PROGRESS_STEPS = 1000


class HouseCommand(BaseCommand):
    """Ends with a sentence and exit status 1 where it is refused, never with a traceback."""

    # The checks load every page and route, which a command has no need of.
    requires_system_checks: list[str] = []
    refusals: tuple[type[Exception], ...] = (Refusal, BooksFault)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except self.refusals as error:
            raise CommandError(str(error)) from None
        except (OperationalError, ProgrammingError) as error:
            cause = str(error).partition("\n")[0]
            hint = "Is it running, and has `casino migrate` been run?"
            raise CommandError(f"The database cannot be used: {cause}. {hint}") from None


def read_password() -> str:
    """Asked for twice, or read from a pipe."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass()
    if password != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password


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


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Rows are freed as they pass, so Python's search for cycles among them finds nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def progress_bar(stream: Any, label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to tell the share that is done. Only a terminal is written to."""
    if not stream.isatty():
        yield lambda share: None
        return
    with click.progressbar(length=_PROGRESS_STEPS, label=label, file=stream) as bar:
        yield lambda share: bar.update(int(share * _PROGRESS_STEPS) - bar.pos)

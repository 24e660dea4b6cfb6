"""What the house's commands share."""

import sys
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError

from ..books.chain import BooksFault
from ..core.refusals import Refusal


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

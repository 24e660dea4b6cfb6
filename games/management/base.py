import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, ProgrammingError, connection

from ledger import house
from ledger.chain import BooksFault
from ledger.models import House
from ledger.refusals import Refusal

from ..demo.house import ensure_demo, require_empty_or_demo
from ..rules.engine.errors import RuleError
from ..rules.jsonfile import decode


class HouseCommand(BaseCommand):
    """Ends with a sentence and exit status 1 where it is refused, never with a traceback."""

    # The checks load every page and route, which a command has no need of.
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except (Refusal, RuleError, BooksFault) as error:
            raise CommandError(str(error)) from None
        except (OperationalError, ProgrammingError) as error:
            cause = str(error).partition("\n")[0]
            hint = "Is it running, and has `casino migrate` been run?"
            raise CommandError(f"The database cannot be used: {cause}. {hint}") from None


def read_text(path: str) -> str:
    """A user's file, or standard input for `-`."""
    try:
        return decode(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None


def prepare_demo() -> None:
    """Make or update a demo database. Any other is refused before it is touched."""
    if settings.CASINO_PRODUCTION:
        raise CommandError("There is no demo in production (CASINO_ENV).")
    if House._meta.db_table in connection.introspection.table_names():
        require_empty_or_demo()
    call_command("migrate", verbosity=0, skip_checks=True)
    house.require_its_currency()
    ensure_demo()

"""Steps that several of the project's commands share."""

import logging
import shlex
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from games.demo.house import ensure_demo, require_empty_or_demo
from ledger.books import house
from ledger.models import House

from ..checks import require_fit_database
from ..config import environment as env
from ..server import jobs


def prepare_celery() -> None:
    """Make the checks that a separate worker or beat process needs before it starts."""
    if not settings.REDIS_URL:
        raise CommandError("This needs REDIS_URL. Without it, `casino serve` runs everything.")
    require_fit_database()
    jobs.start_restore_watch()
    logging.captureWarnings(True)  # Send warnings to the log as well.


def add_service_urls(parser: ArgumentParser) -> None:
    parser.add_argument("--database-url", help="PostgreSQL, in place of the embedded SQLite")
    parser.add_argument("--redis-url", help="Redis, to run the workers as separate processes")


def service_urls(options: dict[str, Any]) -> dict[str, str]:
    """Return the settings given by the flags of `add_service_urls`."""
    given = {name.upper(): options[name] for name in ("database_url", "redis_url")}
    return {name: value.strip() for name, value in given.items() if value}


def next_command(name: str) -> str:
    """Return a command as the user must type it to reach this data directory."""
    program = "python manage.py" if sys.argv[0].endswith("manage.py") else "casino"
    folder = env.text("CASINO_DATA_DIR") and shlex.quote(str(settings.CASINO_DATA_DIR))
    return f"CASINO_DATA_DIR={folder} {program} {name}" if folder else f"{program} {name}"


def refuse_demo() -> None:
    if House.objects.filter(is_demo=True).exists():
        folder = settings.CASINO_DATA_DIR
        raise CommandError(
            "This is a demo database, with well-known passwords, and only `casino demo` serves it."
            f" For a real house, move {folder} aside or set CASINO_DATA_DIR, and run `casino init`."
        )


def prepare_demo() -> None:
    """Make or update a demo database. Any other is refused before it is touched."""
    if settings.CASINO_PRODUCTION:
        raise CommandError("A real house has no demo. Unset CASINO_DATA_DIR and CASINO_ENV.")
    if House._meta.db_table in connection.introspection.table_names():
        require_empty_or_demo()
    call_command("migrate", verbosity=0, skip_checks=True)
    house.require_its_currency()
    ensure_demo()

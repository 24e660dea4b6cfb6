import logging
from abc import abstractmethod
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from games.demo.house import ensure_demo, require_empty_or_demo
from ledger import house
from ledger.management.base import HouseCommand
from ledger.models import House

from ..checks import require_fit_database


class CeleryCommand(HouseCommand):
    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError("This needs REDIS_URL. Without it, `casino serve` runs everything.")
        require_fit_database()
        logging.captureWarnings(True)  # So that those too are lines of the log.
        self.run(**options)

    @abstractmethod
    def run(self, **options: Any) -> None: ...


def prepare_demo() -> None:
    """Make or update a demo database. Any other is refused before it is touched."""
    if settings.CASINO_PRODUCTION:
        raise CommandError("There is no demo in production (CASINO_ENV).")
    if House._meta.db_table in connection.introspection.table_names():
        require_empty_or_demo()
    call_command("migrate", verbosity=0, skip_checks=True)
    house.require_its_currency()
    ensure_demo()

import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS, connections

from games.management.base import verify_books
from ledger.controls import oversight
from ledger.management.base import HouseCommand
from ledger.restores import detection

from ... import backups
from ...checks import require_fit_database
from ...config import services, settings_file

# A running server reports each second.
_QUIET_SECONDS = 2.5


class Command(HouseCommand):
    help = (
        "Move a stopped house to an empty database, as from SQLite to PostgreSQL. Nothing is lost,"
        " and rounds in play go on. The old database is kept, and is no longer served."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", help="as in postgres://user:password@host/name")

    def handle(self, *args: Any, url: str, **options: Any) -> None:
        require_fit_database()
        if detection.is_restored():
            raise CommandError(
                "This database is a restored one. Run `casino finish_restore` first."
            )
        served = detection.last_served()
        time.sleep(_QUIET_SECONDS)
        self.require_stopped(served)
        with TemporaryDirectory(dir=settings.CASINO_DATA_DIR) as folder:
            backups.write(copy := Path(folder) / "house.zip")
            with _connected_to(url), backups.opened(copy) as backup:
                backup.require_loadable()
                backup.load()
                sound = verify_books()
        self.require_stopped(served)
        # Retire the old database first, so that a crash cannot leave both of them in service.
        detection.mark_restored()
        with _connected_to(url):
            oversight.log(None, "move_database", "house")
            detection.accept()
            detection.note_counter()
        self.stdout.write(f"Moved. {sound}")
        if settings_file.change(settings.CASINO_DATA_DIR, "DATABASE_URL", url):
            self.stdout.write(f"{settings_file.NAME} names the new database. Start the house.")
        else:
            self.stdout.write("Set DATABASE_URL to the new database, and start the house.")

    def require_stopped(self, served: object) -> None:
        if detection.last_served() != served:
            raise CommandError("The house is running. Stop all of its processes first.")


@contextmanager
def _connected_to(url: str) -> Iterator[None]:
    described = {DEFAULT_DB_ALIAS: services.database(url, settings.CASINO_DATA_DIR)}
    usual = connections.settings[DEFAULT_DB_ALIAS]
    try:
        _switch(connections.configure_settings(described)[DEFAULT_DB_ALIAS])
        yield
    finally:
        _switch(usual)


def _switch(described: dict[str, Any]) -> None:
    connections.close_all()
    connections.settings[DEFAULT_DB_ALIAS] = described
    connections[DEFAULT_DB_ALIAS] = connections.create_connection(DEFAULT_DB_ALIAS)

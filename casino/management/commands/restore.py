from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from games.management.base import verify_books
from ledger.management.base import HouseCommand
from ledger.restores import detection

from ... import backups
from ...config import environment as env
from ...config import settings_file
from ..base import add_service_urls, next_command, service_urls


class Command(HouseCommand):
    help = (
        "Load a backup into an empty database, on SQLite or PostgreSQL, with its settings and keys."
        " Nothing is dealt or paid until `casino finish_restore`."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `casino backup`")
        add_service_urls(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        given = service_urls(options)
        if env.text("CASINO_SECRET_KEY") and any(env.text(name) != given[name] for name in given):
            # The commands that follow would go to the database that those settings name.
            raise CommandError(
                f"A house's settings are already in force, so set {' and '.join(given)} there, or"
                " restore with CASINO_DATA_DIR set to a new directory."
            )
        settings_file.require_loaded(given)
        with backups.opened(file) as backup:
            backup.require_loadable()
            # Existing settings are kept, because the keys may have changed since the backup.
            if not env.text("CASINO_SECRET_KEY"):
                merged = backup.settings | settings_file.in_force()
                settings_file.write(settings.CASINO_DATA_DIR, merged)
                settings_file.require_loaded(merged)
            backup.require_its_keys()
            backup.load()
        detection.mark_restored()
        backups.note_taken(backup.taken_at)
        sound = verify_books()
        self.stdout.write(
            f"Restored the backup of {backup.taken_at:%Y-%m-%d %H:%M:%S %Z} into"
            f" {connection.display_name}. {sound}\n"
            "Nothing is dealt or paid until you run this. If you have an audit pack that is newer"
            " than the backup, add --pack PATH to take its exclusions, limits and holds.\n\n"
            f"  {next_command('finish_restore')}"
        )

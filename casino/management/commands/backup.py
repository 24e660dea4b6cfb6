from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError

from ledger.core import clock
from ledger.management.base import HouseCommand

from ... import backups


class Command(HouseCommand):
    help = "Write the database, settings and keys to one file. Play can go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        where = "a new file, or a folder to make one in; default: CASINO_BACKUP_DIR"
        parser.add_argument("path", nargs="?", type=Path, help=where)

    def handle(self, *args: Any, path: Path | None, **options: Any) -> None:
        if not (target := path or settings.CASINO_BACKUP_DIR):
            raise CommandError("Name a file or a folder, or set CASINO_BACKUP_DIR.")
        try:
            if not path or path.is_dir():
                path = backups.write_into(target)
            elif path.exists():
                raise CommandError(f"{path} exists, and a backup never overwrites a file.")
            else:
                backups.write(path)
        except OSError as error:
            raise CommandError(f"Cannot write to {target}: {error.strerror}.") from None
        with suppress(DatabaseError):  # A backup is also taken before `migrate` has been run.
            backups.note_taken(clock.now())
        self.stdout.write(str(path))

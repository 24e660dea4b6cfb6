import logging
import sys
from abc import abstractmethod
from getpass import getpass
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from games.management.base import HouseCommand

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


def read_password() -> str:
    """Asked for twice, or read from a pipe."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass()
    if password != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password

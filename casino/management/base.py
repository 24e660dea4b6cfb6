import logging
from abc import abstractmethod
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

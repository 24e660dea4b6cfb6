from typing import Any

from ledger.management.base import HouseCommand

from ...celery import app
from ..base import prepare_celery


class Command(HouseCommand):
    help = "Run Celery beat, which starts the sweep each second. Several may run."

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_celery()
        app.start(["--quiet", "beat"])

from typing import Any

from ...celery import app
from ..base import CeleryCommand


class Command(CeleryCommand):
    help = "Run Celery beat, which starts the sweep each second. Several may run."

    def run(self, **options: Any) -> None:
        app.start(["--quiet", "beat"])

import signal
import sys
from argparse import ArgumentParser
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError

from ledger.management.base import HouseCommand

from ...checks import require_fit_database
from ...server import serving


class Command(HouseCommand):
    help = "Serve the pages, API and sockets. Without REDIS_URL, run the worker and beat as well."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        serving.add_port(parser)
        parser.add_argument("--workers", type=int, default=1, help="web processes to run")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if settings.REDIS_URL:
            require_fit_database()
            # Uvicorn raises the signal again after an orderly stop, which is no failure.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            options = serving.uvicorn_options()
            uvicorn.run(serving.APPLICATION, host=host, port=port, workers=workers, **options)
        elif workers != 1:
            raise CommandError(
                "Several web processes need REDIS_URL, to hear of each other's moves."
            )
        else:
            serving.serve_all_in_one(host, port, lambda url: print(f"Serving {url}", flush=True))

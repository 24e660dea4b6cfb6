import signal
import sys
from argparse import ArgumentParser
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from ledger.management.base import HouseCommand

from ...checks import require_fit_database
from ...config import environment as env
from ...server import serving
from ..base import refuse_demo


class Command(HouseCommand):
    help = "Serve the pages, API and sockets. Without REDIS_URL, run the worker and beat as well."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        serving.add_port(parser)
        parser.add_argument("--workers", type=int, default=1, help="web processes to run")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        _require_protections(host)
        require_fit_database()
        refuse_demo()
        connection.close()
        if settings.REDIS_URL:
            # Uvicorn raises the signal again after an orderly stop, which is no failure.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            options = serving.uvicorn_options()
            uvicorn.run(serving.APPLICATION, host=host, port=port, workers=workers, **options)
        elif workers != 1:
            raise CommandError(
                "Several web processes need REDIS_URL, to hear of each other's moves."
            )
        else:
            serving.serve_all_in_one(host, port, _announce)


def _require_protections(host: str) -> None:
    """Without TLS, serve only this machine, unless CASINO_ENV=local is set explicitly."""
    if settings.SESSION_COOKIE_SECURE or env.text("CASINO_ENV") == "local":
        return
    reached_as = {f"[{host}]" if ":" in host else host, *settings.ALLOWED_HOSTS}
    if settings.CASINO_TRUSTED_PROXIES or not reached_as <= set(env.LOOPBACK):
        remedy = "Set CASINO_ADDRESS to an https address, and CASINO_TRUSTED_PROXIES to its proxy."
        if not settings.CASINO_PRODUCTION:
            remedy = "Run `casino init`, which keeps its data, or for tests set CASINO_ENV=local."
        raise CommandError(f"This house has no TLS, so it serves only this machine. {remedy}")


def _announce(url: str) -> None:
    public = settings.CASINO_ADDRESS
    behind = f" for {public.geturl()}" if public and public.scheme == "https" else ""
    print(f"Serving {url}{behind}", flush=True)
    if not settings.CASINO_PRODUCTION:
        print("This is a house for development. `casino init` makes it a real one.", flush=True)

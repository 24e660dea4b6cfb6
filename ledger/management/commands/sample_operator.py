import os
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.db import connection

from ...operators import setup
from ..base import HouseCommand


class Command(HouseCommand):
    help = (
        "Serve a small operator's site on 127.0.0.1, with a log-in and a wallet of play money."
        " Without --token, it adds itself as an operator to this house's database."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8001)
        parser.add_argument("--house", default="http://127.0.0.1:8000", metavar="ORIGIN")
        parser.add_argument("--token", default="", help="from `casino add_operator`")
        parser.add_argument("--secret", help="with --token; default: $WALLET_SECRET")

    def handle(self, *args: Any, port: int, house: str, token: str, **options: Any) -> None:
        secret = token and setup.read_secret(options["secret"] or os.getenv("WALLET_SECRET", ""))
        with setup.open_sample_site(setup.clean_site(house), port, token, secret) as site:
            connection.close()
            self.stdout.write(f"Site    {site.origin}/\nWallet  {site.wallet_url}")
            self.stdout.flush()
            with suppress(KeyboardInterrupt):
                site.serve_forever()

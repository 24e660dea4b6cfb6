import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from games.demo import house
from games.demo.simulation import WarmUp
from ledger.management.base import HouseCommand
from ledger.operators.setup import open_sample_site

from ...checks import require_fit_database
from ...server import serving
from ..base import prepare_demo


class Command(HouseCommand):
    help = "Serve a demo house on 127.0.0.1, with sample accounts and practice players."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        prepare_demo()
        require_fit_database()
        self.warm_up = WarmUp()
        try:
            serving.serve_all_in_one("127.0.0.1", port, self.welcome)
        finally:
            self.warm_up.stop()

    def welcome(self, address: str) -> None:
        self.warm_up.start()
        operator = open_sample_site(address, 0)
        threading.Thread(target=operator.serve_forever, name="operator", daemon=True).start()
        rows = [f"  {role:<12}{name:<14}{password}" for name, role, password in house.samples()]
        lines = [
            f"Feltbook demo, with play money. Its data is in {settings.CASINO_DATA_DIR}.",
            "Set CASINO_DATA_DIR to that to run other commands on it.",
            "",
            f"  Lobby    {address}",
            f"  Console  {address}admin/",
            f"  API      {address}api/v1/docs/",
            f"  Operator {operator.origin}/  (a sample site, with its own log-in and wallet)",
            "",
            f"  {'Role':<12}{'Name':<14}Password",
            *rows,
            "",
            "Ctrl-C stops it.",
        ]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()

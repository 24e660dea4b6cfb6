from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from games.demo import house
from ledger.management.base import HouseCommand

from ...server import serving
from ..base import prepare_demo


class Command(HouseCommand):
    help = "Serve a demo house on 127.0.0.1, with sample accounts and practice players."

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        prepare_demo()
        serving.serve_all_in_one("127.0.0.1", port, self.welcome)

    def welcome(self, address: str) -> None:
        accounts = dict.fromkeys(house.PLAYERS, "player") | house.STAFF
        rows = [f"  {role:<12}{name:<14}{house.PASSWORD}" for name, role in accounts.items()]
        lines = [
            f"Feltbook demo, with play money. Its data is in {settings.CASINO_DATA_DIR}.",
            "",
            f"  Lobby    {address}",
            f"  Console  {address}admin/",
            f"  API      {address}api/v1/docs/",
            "",
            f"  {'Role':<12}{'Name':<14}Password",
            *rows,
            "",
            "Ctrl-C stops it.",
        ]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()

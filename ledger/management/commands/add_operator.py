import json
from argparse import ArgumentParser
from typing import Any

from ...operators import setup
from ..base import HouseCommand


class Command(HouseCommand):
    help = "Add an operator, and print its token and its signing secret. They are shown only now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--wallet-url", required=True, metavar="URL", help="HTTPS in production"
        )
        parser.add_argument(
            "--site",
            action="append",
            required=True,
            metavar="ORIGIN",
            help="one that may frame its players' pages; may be repeated",
        )
        parser.add_argument(
            "--credit-limit",
            type=int,
            metavar="MINOR_UNITS",
            help="the most that it may owe the house; default: $50,000, or its like",
        )
        parser.add_argument("--json", action="store_true", dest="as_json", help="for a program")

    def handle(
        self, *args: Any, name: str, wallet_url: str, site: list[str], as_json: bool, **options: Any
    ) -> None:
        made = setup.add(None, name, wallet_url, site, options["credit_limit"])
        words = f"Added operator {made.id}.\nToken:  {made.token}\nSecret: {made.secret}"
        self.stdout.write(json.dumps(made._asdict()) if as_json else words)

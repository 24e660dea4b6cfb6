from argparse import ArgumentParser
from typing import Any

from ...controls import persons
from ..base import HouseCommand


class Command(HouseCommand):
    help = (
        "Let the one supervisor who is left approve their own requests with an authenticator code,"
        " until the house has a second supervisor again. This goes into the staff log."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reason", required=True, help="for the staff log")

    def handle(self, *args: Any, reason: str, **options: Any) -> None:
        supervisor = persons.allow_self_approval(reason)
        self.stdout.write(f"{supervisor} may approve their own requests, with a code.")

from typing import Any

from ...audit import signing
from ..base import HouseCommand


class Command(HouseCommand):
    help = "Print the public key that checks this house's packs and seals."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(signing.public_key())

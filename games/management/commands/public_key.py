from typing import Any

from ledger.management.base import HouseCommand

from ...audit import signing


class Command(HouseCommand):
    help = "Print the public key that checks this house's packs and seals."

    def handle(self, *args: Any, **options: Any) -> None:
        signing.require_house_key()
        self.stdout.write(signing.public_key())

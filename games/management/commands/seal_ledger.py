from typing import Any

from django.utils import timezone

from ledger.books.chain import utc_text
from ledger.management.base import HouseCommand

from ...audit import seals, signing


class Command(HouseCommand):
    help = "Verify the books and seal them up to now, without waiting for the end of the day."

    def handle(self, *args: Any, **options: Any) -> None:
        now = timezone.now()
        seals.seal_until(now)
        self.stdout.write(f"Sealed up to {utc_text(now)}, with the key {signing.public_key()}.")

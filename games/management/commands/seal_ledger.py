from typing import Any

from django.utils import timezone

from ledger.books.chain import utc_text
from ledger.management.base import HouseCommand

from ...audit import daily, seals, signing
from ...audit.totals import store


class Command(HouseCommand):
    help = "Verify what is not yet sealed, and seal up to now, without waiting for the day's end."

    def handle(self, *args: Any, **options: Any) -> None:
        now = timezone.now()
        seals.seal_until(now)
        self.stdout.write(f"Sealed up to {utc_text(now)}, with the key {signing.public_key()}.")
        store.fill(now, daily.TURN_SECONDS)

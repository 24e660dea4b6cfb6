from typing import Any

from django.core.management import CommandError

from ledger.books.chain import BooksFault, utc_text
from ledger.core import clock
from ledger.management.base import HouseCommand

from ...audit import daily, seals, signing, totals


class Command(HouseCommand):
    help = "Verify what is not yet sealed, and seal up to now, without waiting for the worker."

    def handle(self, *args: Any, **options: Any) -> None:
        now = clock.now()
        try:
            seals.seal_until(now)
        except BooksFault as fault:
            message = f"The books do not verify: {fault}. The seal records that they did not."
            raise CommandError(message) from None
        self.stdout.write(f"Sealed up to {utc_text(now)}, with the key {signing.public_key()}.")
        totals.fill(now, daily.RUN_SECONDS)

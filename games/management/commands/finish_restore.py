from argparse import ArgumentParser
from typing import Any

from ledger.db.idle import no_idle_limit
from ledger.management.base import HouseCommand

from ...audit import seals
from ...floor.staff.restoring import finish_restore


class Command(HouseCommand):
    help = (
        "Run once after restoring a backup, before any server starts. It verifies the books, voids"
        " the rounds in play, seals new decks, sits all players out, lifts ids and versions past"
        " those that were lost, starts a new series of receipts, and logs the restore."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "reason", nargs="?", default="Restored from a backup", help="for the staff log"
        )

    @no_idle_limit()
    def handle(self, *args: Any, reason: str, **options: Any) -> None:
        entries, sealed = seals.verify_house()
        self.stdout.write(f"The books are sound: {entries} entries, {sealed} seals.")
        done = finish_restore(reason)
        self.stdout.write(
            f"Rounds voided: {done['rounds_voided']}. New decks: {done['decks_sealed']}."
            " The house can be started."
        )

from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.db import transaction

from ledger.books import house
from ledger.management.base import HouseCommand, no_idle_limit
from ledger.restores import detection, reconciliations

from ...audit import trusted_packs
from ...restores import finishing
from ..base import verify_books


class Command(HouseCommand):
    help = (
        "Open a restored house again. It verifies the books, voids the rounds in play, commits new"
        " decks, sits all players out, and moves ids past those that were lost. Withdrawals and"
        " operators' credits then wait until a supervisor has reconciled them in the console."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "reason", nargs="?", default="Restored from a backup", help="for the staff log"
        )
        parser.add_argument(
            "--pack",
            type=Path,
            help="an audit pack that is newer than the backup, to take its exclusions, limits,"
            " holds and receipts from",
        )

    @no_idle_limit()
    def handle(self, *args: Any, reason: str, pack: Path | None, **options: Any) -> None:
        house.require_its_currency()
        house.require_its_kind_of_chips()
        finished = not detection.is_restored()
        if pack and finished and any(recon.takes_entries for recon in reconciliations.latest()):
            with trusted_packs.verified(pack) as later:
                took = finishing.take_from_pack(later, None)
            self.stdout.write(f"The restore was finished. {took}")
            return
        self.stdout.write(verify_books())
        # In one transaction, so that a player whom the pack excludes never has a moment to play.
        with trusted_packs.verified(pack) if pack else nullcontext() as newer, transaction.atomic():
            done = finishing.finish_restore(reason)
            taken = newer and finishing.take_from_pack(newer, None)
        self.stdout.write(
            f"Rounds voided: {done['rounds_voided']}. New decks: {done['decks_sealed']}."
            " The house can be started."
        )
        if taken:
            self.stdout.write(str(taken))
        if reconciliations.latest().exists():
            self.stdout.write(
                "Withdrawals and operators' credits wait until a supervisor has reconciled them in"
                " the console, under Backups (/admin/backups/)."
            )

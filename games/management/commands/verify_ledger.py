import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from ledger.days import ZONE_DATA

from ...audit import seals, signing
from ...audit.pack.check import check_pack
from ...audit.pack.reader import Pack, reading
from ...audit.pack.replays import usable_cores
from ..base import RulesCommand
from ..long_runs import progress_bar, seldom_collecting


def public_key(typed: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", key := typed.strip().lower()):
        raise ArgumentTypeError("a key is 64 hex digits, as `casino public_key` prints it")
    return key


class Command(RulesCommand):
    help = (
        "Recompute every balance, chain, seal and total of the live books, or check an audit pack"
        " without a database. Exits 1, naming the first fault."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pack", type=Path, metavar="DIR")
        parser.add_argument("--earlier", type=Path, metavar="DIR", help="a pack that you kept")
        parser.add_argument(
            "--key",
            action="append",
            type=public_key,
            default=[],
            metavar="HEX",
            help="the house's public key; may be repeated",
        )

    def handle(
        self, *args: Any, pack: Path | None, earlier: Path | None, key: list[str], **options: Any
    ) -> None:
        if pack is None:
            if key and not set(key) & set(signing.house_keys()):
                raise CommandError("This house does not sign with that key.")
            entries, sealed = seals.verify_house()
            if earlier:
                with reading("the earlier pack"):
                    seals.check_against(Pack(earlier, [*key, *signing.house_keys()]))
            self.stdout.write(f"The books are sound: {entries} entries, {sealed} seals.")
            return
        kept: Pack | None
        if earlier and not key:
            # A pack that the auditor kept vouches for the key.
            kept = Pack(earlier)
            opened = Pack(pack, kept.keys[:1])
        else:
            opened = Pack(pack, key)
            kept = Pack(earlier, opened.keys) if earlier else None
        with (
            seldom_collecting(),
            progress_bar(options.get("stderr", sys.stderr), "Checking") as progress,
        ):
            checked = check_pack(opened, kept, cores=usable_cores(), progress=progress)
        counts = f"{checked.entries} entries, {checked.rounds} rounds"
        self.stdout.write(f"The pack is sound: {counts} (finished, void or unplayed).")
        until = checked.sealed_until
        self.stdout.write(f"It is sealed up to {until}." if until else "No seal covers it yet.")
        for line in checked.noted:
            self.stdout.write(f"Note: {line}.")
        if (stated := opened.manifest.get("zone_data", ZONE_DATA)) != ZONE_DATA:
            self.stdout.write(
                f"Its days were checked by its own boundaries, from time-zone data {stated}."
                f" This machine has {ZONE_DATA}."
            )
        if not (key or kept):
            self.stdout.write(
                f"It is signed by the key that it names itself, {opened.keys[0]}."
                " Pass the house's public key as --key, to know that the house signed it."
            )

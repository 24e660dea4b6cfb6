from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ...audit import seals, signing
from ...audit.pack.check import check_pack
from ...audit.pack.reader import Pack, reading
from ..base import HouseCommand


class Command(HouseCommand):
    help = (
        "Recompute every balance, chain and seal of the live books, or check an audit pack"
        " without a database. Exits 1, naming the first fault."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pack", type=Path, metavar="DIR")
        parser.add_argument("--earlier", type=Path, metavar="DIR", help="a pack that you kept")
        parser.add_argument(
            "--key", action="append", default=[], metavar="HEX", help="the house's public key"
        )

    def handle(
        self, *args: Any, pack: Path | None, earlier: Path | None, key: list[str], **options: Any
    ) -> None:
        if pack is None:
            entries, sealed = seals.verify_house()
            if earlier:
                with reading("the earlier pack"):
                    seals.check_against(Pack(earlier, key or signing.house_keys()))
            self.stdout.write(f"The books are sound: {entries} entries, {sealed} seals.")
            return
        # A pack that the auditor kept vouches for the key, if none is given.
        kept = Pack(earlier, key) if earlier else None
        opened = Pack(pack, kept.keys if kept else key)
        checked = check_pack(opened, kept)
        counts = f"{checked.entries} entries, {checked.rounds} rounds"
        self.stdout.write(f"The pack is sound: {counts}.")
        until = checked.sealed_until
        self.stdout.write(f"It is sealed up to {until}." if until else "No seal covers it yet.")
        if not (key or kept):
            self.stdout.write(
                f"It is signed by the key that it names itself, {opened.keys[0]}."
                " Pass the house's public key as --key, to know that the house signed it."
            )

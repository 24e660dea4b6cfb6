import sys
from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from ledger.books import house
from ledger.controls import oversight
from ledger.core.days import Period
from ledger.management.base import HouseCommand, progress_bar, seldom_collecting

from ...audit import signing
from ...audit.pack import format
from ...audit.pack.writer import write_pack


def day(typed: str) -> date:
    try:
        return date.fromisoformat(typed.strip())
    except ValueError:
        raise ArgumentTypeError(f"{typed!r} is not a day; write it as 2026-01-31") from None


class Command(HouseCommand):
    help = "Write a signed audit pack for some gaming days, or by default for everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="new or empty")
        parser.add_argument("--from", dest="first", type=day, metavar="DAY")
        parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="included")

    def handle(self, *args: Any, out: Path, **options: Any) -> None:
        period = Period(options["first"], options["last"])
        house.require_its_currency()
        house.require_its_zone_data()
        signing.require_house_key()
        try:
            out.mkdir(parents=True, exist_ok=True)
            if any(out.iterdir()):
                raise CommandError(f"{out} is not empty, and a pack never overwrites anything.")
            oversight.log(None, "export", "pack", after={"period": str(period)})
            with (
                seldom_collecting(),
                progress_bar(options.get("stderr", sys.stderr), "Writing") as progress,
            ):
                manifest = write_pack(out, period, progress)
        except OSError as error:
            raise CommandError(f"Cannot write to {out}: {error.strerror}.") from None
        entries, rounds = (
            manifest["files"][name]["rows"]
            for name in (format.ENTRIES, format.ROUND_FILES["finished"])
        )
        summary = manifest["note"] or f"{entries} entries and {rounds} finished rounds"
        self.stdout.write(f"Wrote {out}: {summary}.")

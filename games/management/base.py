import sys
from pathlib import Path

from django.core.management import CommandError

from ledger.management.base import HouseCommand

from ..rules.engine.errors import RuleError
from ..rules.jsonfile import decode


class RulesCommand(HouseCommand):
    """A command that the rules, too, may refuse."""

    refusals = (*HouseCommand.refusals, RuleError)


def read_text(path: str) -> str:
    """A user's file, or standard input for `-`."""
    try:
        return decode(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None

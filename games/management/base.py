from collections.abc import Iterator

from django.core.management import CommandError

from ledger.management.base import HouseCommand

from ..audit import seals
from ..rules import jsonfile
from ..rules.engine.errors import RuleError


class RulesCommand(HouseCommand):
    """A command that also reports a `RuleError` as one sentence."""

    refusals = (*HouseCommand.refusals, RuleError)


def verify_books() -> str:
    """Verify the live books, and return the sentence that says that they are sound."""
    entries, sealed = seals.verify_house()
    return f"The books are sound: {entries} entries, {sealed} seals."


def read_text(path: str) -> str:
    """Read a user's file, or standard input for `-`."""
    return "".join(read_lines(path))


def read_lines(path: str) -> Iterator[str]:
    """Like `read_text`, one line at a time."""
    try:
        with open(0 if path == "-" else path, "rb") as data:
            yield from jsonfile.read_lines(data)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None

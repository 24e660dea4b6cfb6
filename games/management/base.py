from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import CommandError

from ledger.management.base import HouseCommand

from ..rules import jsonfile
from ..rules.engine.errors import RuleError


class RulesCommand(HouseCommand):
    """A command that the rules, too, may refuse."""

    refusals = (*HouseCommand.refusals, RuleError)


def read_text(path: str) -> str:
    """A user's file, or standard input for `-`."""
    return "".join(read_lines(path))


def read_lines(path: str) -> Iterator[str]:
    """The same, for a file too large to hold."""
    with _reading(path), open(0 if path == "-" else path, "rb") as data:
        yield from jsonfile.read_lines(data)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None

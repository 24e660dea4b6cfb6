"""All that the ledger asks of the tables, which it knows only by id.

The setting `LEDGER_TABLES` names the class that answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from .models import User


class Tables(ABC):
    @abstractmethod
    def names(self, table_ids: Collection[int]) -> dict[int, str]: ...

    @abstractmethod
    def stacks_of(self, player: User) -> dict[int, int]:
        """The player's chips at each table where they sit, by its id."""

    @abstractmethod
    def played_in(self, player: User, round_id: int) -> bool:
        """Only an ended round counts."""

    @abstractmethod
    def review(self, player: User) -> None:
        """Act on a change in the player's standing or limits. Call it after the commit."""

    @abstractmethod
    def stand_up(self, player: User) -> None:
        """From every table, once any round that they are in has ended."""

    @abstractmethod
    def describe_term(self, name: str, value: object) -> tuple[str, str] | None:
        """The label and the value in words, if this is one of a game's terms."""


@cache
def tables() -> Tables:
    answering: type[Tables] = import_string(settings.LEDGER_TABLES)
    return answering()

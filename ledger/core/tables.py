"""All that the ledger asks of the tables, which it knows only by id.

The setting `LEDGER_TABLES` names the class that answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from ..models import User


@dataclass(frozen=True)
class Seated:
    """How a player stands at one table."""

    table: int
    name: str
    poker: bool
    paused: bool
    # Their stack, and what they have staked in the round in play.
    chips: int
    in_round: bool
    sitting_out: bool
    leaving: bool
    your_turn: bool
    # The names of those whose turn it is, and when it ends.
    waiting_for: list[str]
    deadline: datetime | None


class Tables(ABC):
    @abstractmethod
    def names(self, table_ids: Collection[int] | None = None) -> dict[int, str]:
        """Of these tables, or of all."""

    @abstractmethod
    def rounds(self) -> QuerySet[Any]:
        """To look up by `pk` and `table`, and nothing else."""

    @abstractmethod
    def dealt_by(self, dealer: User) -> list[str]:
        """The names of their tables that have not closed."""

    @abstractmethod
    def relieve(self, dealer: User, actor: User, successor: User | None, reason: str) -> None:
        """Take their tables from them, if they can no longer deal. Call it after the commit."""

    @abstractmethod
    def require_sight(self, user: User, table_id: int) -> None:
        """Refuses a private table that is not theirs to see, as it does one that does not exist."""

    @abstractmethod
    def stacks_of(self, player: User) -> dict[int, int]:
        """The player's chips at each table where they sit, by its id."""

    @abstractmethod
    def seats_of(self, player: User) -> list[Seated]: ...

    @abstractmethod
    def played_in(self, player: User, round_id: int) -> bool:
        """Only an ended round counts."""

    @abstractmethod
    def cases_of(self, player: User) -> dict[int, datetime]:
        """The open cases that name the player, by id, each with since when it has."""

    @abstractmethod
    def review(self, player: User) -> None:
        """Act on a change in the player's standing or limits. Call it after the commit."""

    @abstractmethod
    def stand_up(self, player: User) -> None:
        """From every table, once any round that they are in has ended."""

    @abstractmethod
    def sit_out(self, player: User) -> None:
        """At every table, from the next round."""

    @abstractmethod
    def describe_term(self, name: str, value: object) -> tuple[str, str] | None:
        """The label and the value in words, if this is one of a game's terms."""


@cache
def tables() -> Tables:
    answering: type[Tables] = import_string(settings.LEDGER_TABLES)
    return answering()

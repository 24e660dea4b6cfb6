"""The kinds of field that a game's moves may have, besides `action` and `amount`.

A game lists its fields in `Game.move_fields`, and an offer that uses one says what it allows. So
the API, the round record and the table page need no code for any particular game.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from .cards import Card, read_cards
from .errors import RuleError, quote, whole
from .language import either, mark, say

Offered = Mapping[str, Any]


@dataclass(frozen=True)
class Field(ABC):
    name: str
    label: str

    kind: ClassVar[str]
    # Whether the player's own view repeats what they chose. Nobody else is told.
    echoed: ClassVar[bool] = True

    @abstractmethod
    def read(self, offer: Offered, asked: Offered) -> Any:
        """The move's value, or None if it has none. The amount has already been checked."""

    @abstractmethod
    def control(self, offer: Offered) -> dict[str, Any] | None:
        """What a page needs to ask for it, or None if there is nothing to ask."""


@dataclass(frozen=True)
class SideBet(Field):
    """An optional stake beside the amount. The offer has its `min` and `max` under its name."""

    # The key of the offer's limit, if any, on this bet plus `times` the amount.
    within: str = ""
    times: int = 1
    over: str = "your stack does not cover these bets"

    kind = "side_bet"
    echoed = False

    def read(self, offer: Offered, asked: Offered) -> int | None:
        named = asked.get(self.name)
        applies = self.name in offer or self.within in offer
        if not applies or named is None or not whole(named, self.name):
            return None
        if self.name not in offer:
            why = mark("no {name} bet is on offer, by the terms or for this stack")
            raise RuleError(say(why, name=self.name))
        bet = whole(named, self.name, offer[self.name]["min"], offer[self.name]["max"])
        if self.within in offer and self.times * asked["amount"] + bet > offer[self.within]:
            raise RuleError(say(self.over))
        return bet

    def control(self, offer: Offered) -> dict[str, Any] | None:
        if self.name not in offer:
            return None
        limit = {"within": offer.get(self.within), "times": self.times, "refusal": say(self.over)}
        return {**offer[self.name], **limit}


@dataclass(frozen=True)
class Choice(Field):
    """One of some words. The offer lists them under its name, and the first is the default."""

    kind = "choice"

    def read(self, offer: Offered, asked: Offered) -> str | None:
        if self.name not in offer:
            return None
        options: Sequence[str] = offer[self.name]
        named = asked.get(self.name, options[0])
        if named not in options:
            facts = {"name": self.name, "options": either(options), "value": quote(named)}
            raise RuleError(say("{name} must be {options}, not {value}", **facts))
        return str(named)

    def control(self, offer: Offered) -> dict[str, Any] | None:
        return {"options": offer[self.name]} if self.name in offer else None


@dataclass(frozen=True)
class Flag(Field):
    """True or false, and false if it is left out. An offer that allows it has its name as a key."""

    kind = "flag"
    echoed = False

    def read(self, offer: Offered, asked: Offered) -> bool | None:
        named = asked.get(self.name) if self.name in offer else None
        if not isinstance(named, bool | None):
            raise RuleError(f"{self.name} must be true or false, not {quote(named)}")
        return named or None

    def control(self, offer: Offered) -> dict[str, Any] | None:
        return {"options": [False, True]} if self.name in offer else None


@dataclass(frozen=True)
class Pick(Field):
    """Some of the player's cards. The offer lists the allowed picks, the default first."""

    listed_as: str
    refusal: str
    # Given the allowed picks, whether a page should ask.
    worth_asking: Callable[[list[list[Card]]], bool] = lambda picks: len(picks) > 1

    kind = "pick"

    def read(self, offer: Offered, asked: Offered) -> list[Card] | None:
        if self.listed_as not in offer:
            return None
        picks: list[list[Card]] = offer[self.listed_as]
        if asked.get(self.name) is None:
            return picks[0]
        cards = sorted(read_cards(asked[self.name], self.name))
        for pick in picks:
            if sorted(pick) == cards:
                return pick
        raise RuleError(say(self.refusal))

    def control(self, offer: Offered) -> dict[str, Any] | None:
        picks = offer.get(self.listed_as)
        asks = picks and self.worth_asking(picks)
        return {"options": picks, "refusal": say(self.refusal)} if asks else None


# The fields of a game that declares none. Each applies only to an offer that uses it.
DEFAULT_FIELDS: tuple[Field, ...] = (
    SideBet("bonus", "Bonus", within="budget", times=2),
    Pick("three", "Change your three", "threes", "three must be one of those on offer"),
)

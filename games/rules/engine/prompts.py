"""A prompt is the only definition of what a player may do.

Validation, buttons, time-outs and practice players all read the same prompt.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

from .cards import Card, read_cards
from .errors import IllegalMove, RuleError, quote, whole

TIMEOUT = "timeout"
Clock = Literal["bet", "decide"]


class Range(TypedDict):
    min: int
    max: int


class Offer(TypedDict):
    action: str
    # Chips that the action takes, besides any `amount`.
    cost: NotRequired[int]
    amount: NotRequired[Range]
    bonus: NotRequired[Range]
    # Twice the amount plus the bonus may not pass this.
    budget: NotRequired[int]
    # The ways to set the hand. The first is used when the move names none.
    threes: NotRequired[list[list[Card]]]


class Prompt(TypedDict):
    id: int
    seat: int
    clock: Clock
    offers: list[Offer]
    default: str
    # Why an action is not on offer, as the rest of a sentence that starts with the seat.
    barred: dict[str, str]


@dataclass(slots=True)
class Move:
    seat: int
    action: str
    amount: int = 0
    bonus: int = 0
    three: list[Card] | None = None
    timed_out: bool = False

    def for_record(self) -> dict[str, Any]:
        if self.timed_out:
            return {"seat": self.seat, "action": TIMEOUT}
        extras = {"amount": self.amount, "bonus": self.bonus, "three": " ".join(self.three or ())}
        return {"seat": self.seat, "action": self.action} | {k: v for k, v in extras.items() if v}


def answer(prompt: Prompt, asked: Mapping[str, Any]) -> Move:
    """Check a move against its prompt. Fields that the action does not use are ignored."""
    seat, action = prompt["seat"], asked.get("action")
    if action == TIMEOUT:
        return Move(seat, prompt["default"], timed_out=True)
    for offer in prompt["offers"]:
        if offer["action"] == action:
            if "amount" not in offer and "threes" not in offer:
                return Move(seat, offer["action"])
            try:
                return _take(seat, offer, asked)
            except RuleError as error:
                raise IllegalMove(f"seat {seat} cannot {action}: {error}") from None
    if isinstance(action, str) and action in prompt["barred"]:
        raise IllegalMove(f"seat {seat} {prompt['barred'][action]}")
    choices = " or ".join(offer["action"] for offer in prompt["offers"])
    raise IllegalMove(f"seat {seat} may {choices}, not {quote(action)}")


def _take(seat: int, offer: Offer, asked: Mapping[str, Any]) -> Move:
    amount = bonus = 0
    three = None
    if "amount" in offer:
        size, named = offer["amount"], asked.get("amount")
        if named is None:
            raise RuleError("the amount is missing")
        amount = whole(named, "amount", size["min"], size["max"])
    if "budget" in offer and asked.get("bonus") is not None and whole(asked["bonus"], "bonus"):
        if "bonus" not in offer:
            raise RuleError("no bonus bet is on offer, by the table's terms or for this stack")
        bonus = whole(asked["bonus"], "bonus", offer["bonus"]["min"], offer["bonus"]["max"])
        if 2 * amount + bonus > offer["budget"]:
            raise RuleError(
                f"a stack of {offer['budget']} does not cover twice the ante plus the bonus bet"
            )
    if "threes" in offer:
        three = _three(offer["threes"], asked.get("three"))
    return Move(seat, offer["action"], amount, bonus, three)


def _three(allowed: list[list[Card]], named: object) -> list[Card]:
    if named is None:
        return allowed[0]
    cards = sorted(read_cards(named, "three"))
    for three in allowed:
        if sorted(three) == cards:
            return three
    raise RuleError(
        "three must be three cards of the hand, and must total 10, 20 or 30 if any three do"
    )

"""The exceptions that the rules raise, and helpers for their messages."""

import json

from .language import say

MAX_AMOUNT = 10**12


class RuleError(ValueError):
    """Terms, seats or a deck that the rules do not allow."""


class OutOfOrder(RuleError):
    """A term that is above the one that should be its maximum."""

    def __init__(self, least: str, low: int, greatest: str, high: int) -> None:
        super().__init__(f"{least} ({low}) is above {greatest} ({high})")
        self.least, self.greatest = least, greatest


class DeckRanOut(RuleError):
    """A card was wanted beyond the last. `wanted` has its `position`, `seat` and `up`."""

    def __init__(self, position: int, seat: int, up: bool) -> None:
        super().__init__(f"the deck runs out after {position} cards")
        self.wanted = {"position": position, "seat": seat, "up": up}


class IllegalMove(RuleError):
    """A move that was not on offer."""


def quote(value: object) -> str:
    """Show a piece of input in a message: short, printable, and as it was typed."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value, default=str, ensure_ascii=False)
    text = text if text.isprintable() else json.dumps(value, default=str)
    return text if len(text) <= 40 else text[:37] + "..."


def whole(value: object, name: str, least: int = 0, most: int = MAX_AMOUNT) -> int:
    if type(value) is not int:
        raise RuleError(
            say("{name} must be a whole number, not {value}", name=name, value=quote(value))
        )
    if not least <= value <= most:
        facts = {"name": name, "min": least, "max": most, "value": quote(value)}
        raise RuleError(say("{name} must be from {min} to {max}, not {value}", **facts))
    return value

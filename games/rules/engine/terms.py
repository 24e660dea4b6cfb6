"""A term is one setting of a table. Its description drives validation, forms and pages."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .errors import MAX_AMOUNT, RuleError, quote, whole
from .language import say, voice
from .sheet import Money

Kind = Literal["money", "number", "rate", "flag", "choice", "odds", "pays"]


@dataclass(frozen=True)
class Term:
    label: str
    kind: Kind
    default: Any
    least: int = 1
    most: int = MAX_AMOUNT
    # What null means, for a term that may be null.
    null: str = ""
    # The allowed values of a choice, or the allowed keys of a pay table.
    options: tuple[Any, ...] = ()
    hint: str = ""

    def read(self, name: str, value: object) -> Any:
        if value is None and self.null:
            return None
        if self.kind == "flag":
            if not isinstance(value, bool):
                raise RuleError(f"{name} must be true or false, not {quote(value)}")
            return value
        if self.kind == "choice":
            if type(value) is not type(self.default) or value not in self.options:
                options = " or ".join(map(quote, self.options))
                raise RuleError(f"{name} must be {options}, not {quote(value)}")
            return value
        if self.kind == "odds":
            if not isinstance(value, list) or len(value) != len(self.default):
                raise RuleError(f"{name} must be a list of {len(self.default)} whole numbers")
            return [whole(odds, f"each of {name}", self.least, self.most) for odds in value]
        if self.kind == "pays":
            return self._read_pays(name, value)
        return whole(value, name, self.least, self.most)

    def takes(self, value: object) -> bool:
        try:
            self.read(self.label, value)
        except RuleError:
            return False
        return True

    def show(self, value: Any, money: Money) -> str:
        if value is None:
            return say(self.null)
        match self.kind:
            case "money":
                return money(value)
            case "rate":
                return percent(value)
            case "flag":
                return say("yes") if value else say("no")
            case "choice" if isinstance(value, str):
                return voice.get().translate(value, f"choice.{value}")
            case "odds":
                return ", ".join(map(voice.get().show, value))
            case "pays":
                pays = [
                    f"{_hand_name(hand)} {voice.get().show(odds)}" for hand, odds in value.items()
                ]
                return ", ".join(pays) or say("none")
        return voice.get().show(value)

    def _read_pays(self, name: str, value: object) -> dict[str, int]:
        if not isinstance(value, dict):
            raise RuleError(f"{name} must be an object of hands and odds, not {quote(value)}")
        for hand in value:
            if hand not in self.options:
                known = ", ".join(self.options)
                raise RuleError(f"{name} has the unknown hand {quote(hand)}; it takes {known}")
        return {
            hand: whole(value[hand], f"{name}.{hand}", self.least, self.most)
            for hand in self.options
            if hand in value
        }


def _hand_name(key: str) -> str:
    return voice.get().translate(key.replace("_", " "), f"bonus_hand.{key}")


def term(label: str, kind: Kind, default: Any, **limits: Any) -> Any:
    """Declare a field of a game as one of its terms."""
    described = Term(label, kind, default, **limits)
    return field(default_factory=lambda: default, metadata={"term": described})


def commission_term() -> Any:
    return term("Commission", "rate", 500, least=0, most=1000, hint="In basis points: 500 is 5%.")


def percent(basis_points: int) -> str:
    return voice.get().number(f"{basis_points / 100:g}%")

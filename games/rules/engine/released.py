"""What the first release built into the engine, kept for the programs and rounds that use it.

Every move could then have Asian Stud's `bonus` and `three`, and events held English.
"""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from .cards import Card
from .fields import Field, Pick, SideBet

# The fields of a game that declares none.
MOVE_FIELDS: tuple[Field, ...] = (
    SideBet("bonus", "Bonus", within="budget", times=2),
    Pick("three", "Change your three", "threes", "three must be one of those on offer"),
)
# In every player's own view, whatever the game.
OWN_FIELDS = {"three": None}

_WORDED = {"barred", "hand", "label", "note", "pot", "words"}


class OfferKeys(TypedDict):
    bonus: NotRequired[Any]
    budget: NotRequired[int]
    threes: NotRequired[list[list[Card]]]


@dataclass
class MoveArguments:
    """`bonus` and `three` are attributes of a move, as well as being among its `fields`."""

    seat: int
    action: str
    amount: int = 0
    bonus: int = 0
    three: list[Card] | None = None
    timed_out: bool = False
    fields: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("bonus", "three"):
            if given := self.fields.get(name) or getattr(self, name):
                self.fields[name] = vars(self)[name] = given


def same_events(stored: Any, replayed: Any, key: str = "") -> bool:
    """Whether they are equal, but for any English in those that were stored."""
    if stored == replayed:
        return True
    if isinstance(stored, dict) and isinstance(replayed, dict) and stored.keys() == replayed.keys():
        return all(
            same_events(stored[name], replayed[name], key if key == "barred" else name)
            for name in stored
        )
    if isinstance(stored, list | tuple) and isinstance(replayed, list | tuple):
        return len(stored) == len(replayed) and all(map(same_events, stored, replayed))
    return isinstance(stored, str) and key in _WORDED and replayed is not None


def group_of(hand: dict[str, Any]) -> list[Card] | None:
    """The cards of a hand that are laid apart from the rest, which were only ever its three."""
    return hand.get("group", hand.get("three"))

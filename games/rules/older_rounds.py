"""Reads rounds that were stored in an older form, or played under an older version of the rules.

Some have events with English in place of codes, which `phrases.words` shows as it is.
Nothing here is needed to play a new round.
"""

from copy import copy
from typing import Any, TypeVar

from .engine.cards import Card
from .engine.errors import whole
from .engine.game import Game

G = TypeVar("G", bound=Game)

# The keys under which an older event contains English.
_ENGLISH_KEYS = {"barred", "hand", "label", "note", "pot", "words"}


def as_of(game: G, version: object) -> G:
    """Return the game with an earlier `version`, by which it chooses the rules of that time."""
    older = copy(game)
    vars(older)["version"] = whole(version, "game_version", 1, type(game).version)
    return older


def same_events(stored: Any, replayed: Any, key: str = "") -> bool:
    """Return whether a replay gave the stored events, ignoring any English that was stored."""
    if stored == replayed:
        return True
    if isinstance(stored, dict) and isinstance(replayed, dict) and stored.keys() == replayed.keys():
        return all(
            same_events(stored[name], replayed[name], key if key == "barred" else name)
            for name in stored
        )
    if isinstance(stored, list | tuple) and isinstance(replayed, list | tuple):
        return len(stored) == len(replayed) and all(map(same_events, stored, replayed))
    return isinstance(stored, str) and key in _ENGLISH_KEYS and replayed is not None


def group_of(hand: dict[str, Any]) -> list[Card] | None:
    """Return the cards of a stored hand that are laid apart. An older hand calls them `three`."""
    return hand.get("group", hand.get("three"))

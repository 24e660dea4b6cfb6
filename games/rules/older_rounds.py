"""Reads rounds that were stored in an older form, whose events contain English in place of codes.

`phrases.words` shows that English as it is. Nothing here is needed to play a new round.
"""

from typing import Any

from .engine.cards import Card

# The keys under which an older event contains English.
_ENGLISH_KEYS = {"barred", "hand", "label", "note", "pot", "words"}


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

"""Follows a real deck through a round, from the list of cards that were read from it.

A read has an `event`, a `position` and a `card`. A `replaced` read also has `keeps`, the number of
dealt cards that stand. The cards after those would now go elsewhere, and are read again.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ..engine.cards import Card
from ..engine.errors import RuleError

DEALT, BURNED, REPLACED = "dealt", "burned", "replaced"
Read = Mapping[str, Any]


def standing(reads: Iterable[Read]) -> tuple[list[Read], list[Read]]:
    """The reads of the cards that are dealt, in order, and of those that are burned."""
    dealt: list[Read] = []
    burned: list[Read] = []
    for read in reads:
        event, position = read["event"], read["position"]
        if event == REPLACED and 0 <= position < read["keeps"] <= len(dealt):
            dealt[position] = read
            del dealt[read["keeps"] :]
        elif event in (DEALT, BURNED) and position == len(dealt):
            (dealt if event == DEALT else burned).append(read)
        else:
            raise RuleError(f"a card is {event} out of its turn, at place {position}")
    return dealt, burned


def dealt_cards(reads: Iterable[Read]) -> list[Card]:
    return [read["card"] for read in standing(reads)[0]]


def cards_left(deck: Iterable[Card], reads: Iterable[Read]) -> Counter[Card]:
    """Count the unread cards. A negative count means that a card was read too often."""
    dealt, burned = standing(reads)
    left = Counter(deck)
    left.subtract(read["card"] for read in (*dealt, *burned))
    return left

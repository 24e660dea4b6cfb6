"""The blocks of a rule sheet: the page that tells a player how one table plays."""

from collections.abc import Callable
from typing import NamedTuple

# Writes minor units as a player reads them.
Money = Callable[[int], str]


class Example(NamedTuple):
    cards: str
    caption: str


class Section(NamedTuple):
    title: str
    text: list[str]
    # Two columns; the first row is the heading.
    table: tuple[tuple[str, str], ...] = ()
    examples: tuple[Example, ...] = ()
    # What the house decided where the traditional rules are silent.
    rulings: tuple[str, ...] = ()

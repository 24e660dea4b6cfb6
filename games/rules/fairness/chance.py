"""Tests real cards against chance: how often each came, and what each seat was given.

What is expected of a draw follows from what the deck still held, so decks may differ in size and
a round may stop anywhere.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import exp, log
from typing import Any, NamedTuple

from ..engine.cards import JOKER, Card

# The highest probability that one test calls a fair deck suspect.
FALSE_ALARM = 1e-4
HIGH = "high"


class Count(NamedTuple):
    # A card if `seat` is None. Otherwise a rank, or `HIGH` for tens to aces together.
    what: str
    seat: int | None
    seen: int
    expected: float

    @property
    def chance(self) -> float:
        """An upper bound on the probability of so extreme a count. It is Chernoff's bound, which is
        valid even for few cards."""
        surprise = self.seen * log(self.seen / self.expected) if self.seen else 0
        return exp(self.seen - self.expected - surprise)


def _groups(card: Card) -> tuple[str, ...]:
    if card == JOKER:
        return (JOKER,)
    return (card[0], HIGH) if card[0] in "TJQKA" else (card[0],)


class CardCounts:
    def __init__(self) -> None:
        self.cards = 0
        self._seen: Counter[tuple[str, int | None]] = Counter()
        self._expected: dict[tuple[str, int | None], float] = defaultdict(float)

    def add_round(self, deck: Sequence[Card], drawn: Iterable[tuple[Card, int | None]]) -> None:
        """Each card comes with its seat, or None if it was burned."""
        left, size = Counter(deck), len(deck)
        groups = Counter(group for card in deck for group in _groups(card))
        # The expected count so far of a card that has stayed in the deck all round.
        so_far = 0.0
        for card, seat in drawn:
            so_far += 1 / size
            self._seen[card, None] += 1
            self._expected[card, None] += so_far
            if seat is not None:
                self._seen.update((group, seat) for group in _groups(card))
                for group, count in groups.items():
                    self._expected[group, seat] += count / size
            left[card] -= 1
            groups.subtract(_groups(card))
            size -= 1
            self.cards += 1
        for card, count in left.items():
            self._expected[card, None] += count * so_far

    def as_lists(self) -> list[list[Any]]:
        """Return the counts as JSON lists. `add_lists` takes them, so that days can be added up."""
        return [[*key, self._seen[key], round(mean, 9)] for key, mean in self._expected.items()]

    def add_lists(self, cards: int, counts: Iterable[Sequence[Any]]) -> None:
        self.cards += cards
        for what, seat, seen, expected in counts:
            self._seen[what, seat] += seen
            self._expected[what, seat] += expected

    def counts(self) -> list[Count]:
        """Return the counts, the least likely first."""
        found = [Count(*key, self._seen[key], mean) for key, mean in self._expected.items() if mean]
        return sorted(found, key=lambda count: count.chance)

    def suspect(self) -> list[Count]:
        """Return the counts that stay unlikely after a two-sided Bonferroni correction."""
        counts = self.counts()
        return [count for count in counts if count.chance * 2 * len(counts) < FALSE_ALARM]

"""Measures a game's stakes, as amounts that can be compared across games."""

from .engine.game import Game

_MEASURES = ("big_blind", "min_bet", "min_ante", "ante")


def stake(rules: Game) -> int:
    """The big blind, or else the minimum bet or ante."""
    return int(next(filter(None, map(rules.terms.get, _MEASURES)), rules.least_stack))


def highest_stake(rules: Game) -> int:
    """The largest ante, blind or bet that the terms name."""
    named = (
        rules.terms[name] or 0
        for name, term in rules.described_terms().items()
        if term.kind == "money" and name != "commission_cap"
    )
    return max(stake(rules), *named, 0)

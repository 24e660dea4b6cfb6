"""Compares the stakes of poker games, and carries them from one game to another."""

from math import inf
from typing import Any

from ..engine.game import Game, stake
from .structures import FIXED_LIMIT, SPREAD_LIMIT

_STAKES = "small_blind", "big_blind", "ante", "big_blind_ante", "min_bet", "max_bet", "max_raises"
_KEPT = "commission_bps", "commission_cap", "time_bank"


def carried(old: Game, game: type[Game], highest: int) -> dict[str, Any]:
    """Return terms for `game` at the stakes of `old`. No new bet limit is above `highest`.

    Between blinds and antes, the big blind is the minimum bet and the small blind is the ante.
    """
    was, described, bet = old.terms, game.described_terms(), stake(old)
    terms = {name: was[name] for name in _STAKES if name in was}
    if "big_blind" in was and "big_blind" not in described:
        most = max(bet, min(2 * bet, highest))
        terms = {"ante": was["small_blind"], "min_bet": bet, "max_bet": most}
    elif "big_blind" in described and "big_blind" not in was:
        small = was["ante"] if 0 < was.get("ante", 0) < bet else max(bet // 2, 1)
        terms = {"small_blind": small, "big_blind": bet} if bet else {}
    terms |= {name: was[name] for name in _KEPT if terms and name in was}
    # A structure that the host chose stays. Otherwise the new game has its usual one.
    if "structure" in was and was["structure"] != old.described_terms()["structure"].default:
        terms["structure"] = was["structure"]
    return {name: v for name, v in terms.items() if name in described and described[name].takes(v)}


def are_higher(new: Game, old: Game) -> bool:
    """Return whether a player must pay more to be dealt in, or can face larger bets."""
    return new.is_poker and any(a > b for a, b in zip(_sizes(new), _sizes(old), strict=True))


def _sizes(rules: Game) -> tuple[float, ...]:
    """Return the ante for a hand, the cost of nine hands, both bet limits and the cap on raises."""
    terms, bet = rules.terms, stake(rules)
    ante = terms.get("ante", 0) / (9 if terms.get("big_blind_ante") else 1)
    forced = ante, 9 * ante + terms.get("small_blind", 0) + terms.get("big_blind", 0)
    if terms.get("structure") not in (SPREAD_LIMIT, FIXED_LIMIT):
        return *forced, bet, inf, inf
    raises = getattr(rules, "max_raises", None)
    return *forced, bet, terms.get("max_bet", 2 * bet), inf if raises is None else raises

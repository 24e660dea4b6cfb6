"""The public path of `games.rules.asian_stud.odds`."""

from ..asian_stud.odds import (
    DEALS,
    HANDS,
    HOUSE_HANDS,
    VALUES,
    Holding,
    Odds,
    advantages,
    exact_odds,
    holdings,
    losing_ante,
)

__all__ = [
    "DEALS",
    "HANDS",
    "HOUSE_HANDS",
    "VALUES",
    "Holding",
    "Odds",
    "advantages",
    "exact_odds",
    "holdings",
    "losing_ante",
]

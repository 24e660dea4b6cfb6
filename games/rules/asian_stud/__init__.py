"""Asian Stud: each player splits five cards into three and two, against the house hand."""

from ..engine.wagers import LOSE, PUSH
from .game import AsianStud
from .hands import BONUS_PAYS, POINTS, bonus_hand, hand_kinds, hand_value, qualifying_threes

__all__ = [
    "BONUS_PAYS",
    "LOSE",
    "POINTS",
    "PUSH",
    "AsianStud",
    "bonus_hand",
    "hand_kinds",
    "hand_value",
    "qualifying_threes",
]

"""Adds a round's chips up, player by player."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .engine.felt import HOUSE, Part

_COLUMNS = {"ante": "ante", "bonus": "bonus", "refund": "returned", "payout": "gross_win"}


class Tally(NamedTuple):
    ante: int
    bets: int
    bonus: int
    returned: int
    gross_win: int
    bonus_win: int
    commission: int
    net: int
    outcome: str


def tally(events: Iterable[Part], *, void: bool = False) -> dict[int, Tally]:
    """By seat, for everyone who staked chips or was dealt a card."""
    totals: dict[int, Counter[str]] = defaultdict(Counter)
    # A payout names its wager, which may be one of the game's own kinds.
    side_bets = {"bonus"}
    for event in events:
        if event["kind"] == "chips" and event["to"] != "house":
            kind = event["transfer"]
            column = "commission" if kind == "commission" else _COLUMNS.get(kind, "bets")
            totals[event["seat"]][column] += event["amount"]
            if kind == "bonus":
                side_bets.add(event.get("stake", "bonus"))
            elif kind == "payout" and event["from"] == "house" and event["note"] in side_bets:
                totals[event["seat"]]["bonus_win"] += event["amount"]
        elif event["kind"] == "card" and event["seat"] > HOUSE:
            totals[event["seat"]]["cards"] += 1
        elif event["kind"] == "move" and event["action"] == "fold":
            totals[event["seat"]]["folded"] = 1
    return {seat: _add_up(totals[seat], void) for seat in sorted(totals)}


def _add_up(total: Counter[str], void: bool) -> Tally:
    staked = total["ante"] + total["bets"] + total["bonus"]
    if void:
        total["returned"] = staked
    net = total["net"] = total["returned"] + total["gross_win"] - total["commission"] - staked
    if void:
        outcome = "void"
    elif net > 0:
        outcome = "won"
    else:
        outcome = "folded" if total["folded"] else "lost" if net else "even"
    return Tally._make((*[total[column] for column in Tally._fields[:-1]], outcome))

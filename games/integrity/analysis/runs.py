"""A run is the counts of one sign since they last spoke for honesty, as in a CUSUM test.

So an honest past, however long, is not averaged in with what has just begun.
"""

from collections.abc import Iterator
from typing import Any

from . import odds
from .keys import Json
from .signs import SIGNS
from .spots import Spot

# A run ends when its weight falls this low, or has nothing to show after this many rounds.
_CLEARED, _PATIENCE = -3.0, 120
_ROUNDS_KEPT = 5


def count(counts: Json, spot: Spot, times: int = 1) -> None:
    """`counts` holds spots and hits, by sign and situation."""
    cell = counts.setdefault(spot.sign, {}).setdefault(spot.situation, [0, 0])
    cell[0] += times
    cell[1] += times * spot.hit


def extend(runs: Json, spot: Spot, now: int, label: Any, scale: int) -> None:
    if spot.sign not in runs:
        runs[spot.sign] = {"from": now, "weight": 0, "counts": {}, "rounds": []}
    run = runs[spot.sign]
    cell = run["counts"].setdefault(spot.situation, [0, 0, 0, 0])
    side = 0 if spot.exposed else 2
    cell[side] += 1
    cell[side + 1] += spot.hit
    if spot.hit and spot.exposed:
        _keep_round(run["rounds"], spot, label, scale)


def _keep_round(kept: list[list[Any]], spot: Spot, label: Any, scale: int) -> None:
    """The heaviest are those with large pots, and with hands that least called for the move."""
    move = spot.decision
    rank = 0.5 if move.rank is None else move.rank
    pays = move.action == "raise" or spot.sign == "pay_off"
    heft = round(move.pot / scale * (1 - rank if pays else rank) ** 2, 2)
    if len(kept) < _ROUNDS_KEPT or heft > kept[-1][0]:
        kept.append([heft, label, move.cards, move.pot / scale, move.cost / scale])
        kept.sort(key=lambda each: -each[0])
        del kept[_ROUNDS_KEPT:]


def review(runs: Json, now: int, usual: Json, met: Json) -> None:
    """Weigh each run again. `usual` counts all of the player's spots, and `met` those with this
    opponent."""
    for sign, run in list(runs.items()):
        weight = odds.weight(_with_prior(sign, tables(sign, run, usual, met)))
        run["weight"] = round(weight, 2)
        if weight < _CLEARED or (weight <= 0 and now - run["from"] >= _PATIENCE):
            del runs[sign]


def tables(sign: str, run: Json, usual: Json, met: Json) -> Iterator[tuple[str, odds.Table]]:
    by_opponent = not SIGNS[sign].compared
    for situation, (spots, hits, other_spots, other_hits) in run["counts"].items():
        if by_opponent:
            everybody = usual.get(sign, {}).get(situation, (0, 0))
            this_one = met.get(sign, {}).get(situation, (0, 0))
            other_spots = max(everybody[0] - this_one[0], 0)
            other_hits = min(max(everybody[1] - this_one[1], 0), other_spots)
        yield situation, (round(spots), round(hits), round(other_spots), round(other_hits))


def _with_prior(
    sign: str, counted: Iterator[tuple[str, odds.Table]]
) -> Iterator[tuple[str, odds.Table]]:
    more_spots, more_hits = SIGNS[sign].prior
    for situation, (spots, hits, other_spots, other_hits) in counted:
        if SIGNS[sign].only_excuses:
            rate = other_hits / (other_spots + 5)
            yield situation, (spots, hits, more_spots, max(more_hits, round(rate * more_spots)))
        else:
            yield situation, (spots, hits, other_spots + more_spots, other_hits + more_hits)


def fade(situations: Json, factor: float) -> None:
    for situation, cell in list(situations.items()):
        cell[:] = [round(number * factor, 2) for number in cell]
        if max(cell) < 0.3:
            del situations[situation]


def weight_of(runs: Json, kind: str) -> float:
    return odds.together(run["weight"] for sign, run in runs.items() if SIGNS[sign].kind == kind)

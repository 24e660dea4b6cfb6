"""A run is the counts of one sign since they last spoke for honesty, as in a CUSUM test.

So an honest past, however long, is not averaged in with what has just begun.
"""

from collections.abc import Container, Iterator
from itertools import groupby
from typing import Any

from . import odds
from .evidence import Evidence
from .keys import Json
from .signs import SIGNS, Sign
from .spots import Spot

# A run ends when it is so many rounds old and weighs no more than this.
_ENDS = ((0, -3.5), (120, -1.0), (400, 0.0))
_ROUNDS_KEPT = 5
# The spots that let a situation stand by itself, and those that an allowed share is worth.
_ENOUGH, _SURE = 20, 200


def count(counts: Json, spot: Spot, times: int = 1) -> None:
    """`counts` holds spots and hits, by sign and situation."""
    cell = counts.setdefault(spot.sign, {}).setdefault(spot.situation, [0, 0])
    cell[0] += times
    cell[1] += times * spot.hit


def extend(runs: Json, spot: Spot, suspect: bool, now: int, evidence: Evidence) -> None:
    if spot.sign not in runs:
        if SIGNS[spot.sign].allowed and not spot.hit:  # It needs no spots to compare with.
            return
        runs[spot.sign] = {"from": now, "weight": 0, "counts": {}, "rounds": []}
    run = runs[spot.sign]
    cell = run["counts"].setdefault(spot.situation, [0, 0, 0, 0])
    side = 0 if suspect else 2
    cell[side] += 1
    cell[side + 1] += spot.hit
    if spot.hit and suspect and run["weight"] >= 0:
        _keep_round(run["rounds"], spot, evidence.round, evidence.scale)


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
    """Weigh each run again. `usual` counts the player's spots that have none to be compared with
    at their own table, and `met` those of them that were with this opponent."""
    for sign, run in list(runs.items()):
        weight = odds.weight(_with_prior(SIGNS[sign], tables(sign, run, usual, met)))
        run["weight"] = round(weight, 2)
        ends = ((0, 0.0),) if SIGNS[sign].allowed else _ENDS
        if any(now - run["from"] >= age and weight <= least for age, least in ends):
            del runs[sign]


def tables(sign: str, run: Json, usual: Json, met: Json) -> Iterator[tuple[str, odds.Table]]:
    """Situations with few spots are pooled with their neighbours, so that short play is compared
    roughly and long play finely."""
    cells = run["counts"]
    if sign in usual:
        cells, this_one = dict(cells), met.get(sign, {})
        for situation, (spots, hits) in usual[sign].items():
            met_spots, met_hits = this_one.get(situation, (0, 0))
            if (spots := spots - met_spots) > 0:
                a, b, c, d = cells.get(situation, (0, 0, 0, 0))
                cells[situation] = a, b, c + spots, d + min(max(hits - met_hits, 0), spots)
    for group, situations in groupby(sorted(cells), key=lambda each: each.partition("/")[0]):
        a = b = c = d = 0
        for situation in situations:
            cell = cells[situation]
            a, b, c, d = a + cell[0], b + cell[1], c + cell[2], d + cell[3]
            if a + c >= _ENOUGH:
                yield group, (round(a), round(b), round(c), round(d))
                a = b = c = d = 0
        if a or c:
            yield group, (round(a), round(b), round(c), round(d))


def _with_prior(
    sign: Sign, counted: Iterator[tuple[str, odds.Table]]
) -> Iterator[tuple[str, odds.Table]]:
    """What is known of honest players gives way where this one is worse to everybody."""
    for situation, (spots, hits, other_spots, other_hits) in counted:
        if sign.allowed:
            own = min(5 * other_hits / (other_spots + 10), 0.6)
            share = max(sign.allowed[int(situation[-1]) - 2], own)
            yield situation, (spots, hits, _SURE, round(share * _SURE))
        else:
            more_spots, more_hits = sign.prior
            more_hits = max(more_hits, round(more_spots * other_hits / (other_spots + 2)))
            yield situation, (spots, hits, other_spots + more_spots, other_hits + more_hits)


def share(runs: Json, sign: str) -> float:
    """Of the suspect spots in which the move was made, or less if they are few."""
    cells = runs[sign]["counts"].values() if sign in runs else ()
    return float(sum(cell[1] for cell in cells) / (sum(cell[0] for cell in cells) + 5))


def fade(situations: Json, factor: float) -> None:
    for situation, cell in list(situations.items()):
        cell[:] = [round(number * factor, 2) for number in cell]
        if max(cell) < 0.3:
            del situations[situation]


def weight_of(runs: Json, kind: str, without: Container[str] = ()) -> float:
    return odds.together(
        run["weight"]
        for sign, run in runs.items()
        if SIGNS[sign].kind == kind and sign not in without
    )

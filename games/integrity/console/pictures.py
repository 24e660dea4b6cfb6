"""The geometry of a case's pictures, which its templates draw as SVG."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.utils import timezone

from ...audit.console import charts
from ...models import Case, Round
from .. import counting, losses

_MOST_FLOWS, _ROW, _WIDEST = 8, 46, 18
_HOURS, _MOVES, _HEIGHT = 36, 200, 110


def flows(found: Sequence[losses.Flow], case: Case) -> dict[str, Any]:
    """Lay out a row for each loss, with a band to the winner whose width shows the amount."""
    found = found[:_MOST_FLOWS]
    winners = list(dict.fromkeys(flow.winner for flow in found))
    rows = sorted(found, key=lambda flow: winners.index(flow.winner))
    ys = [_ROW * place + _ROW // 2 for place in range(len(rows))]
    ends = {}
    for winner in winners:
        own = [y for y, flow in zip(ys, rows, strict=True) if flow.winner == winner]
        ends[winner] = (own[0] + own[-1]) // 2
    bands = [
        flow._asdict()
        | {
            "y": y,
            "end": ends[flow.winner],
            "width": max(round(_WIDEST * flow.amount / found[0].amount), 2),
            "inside": flow.loser in case.players,
        }
        for y, flow in zip(ys, rows, strict=True)
    ]
    return {"height": _ROW * len(rows), "bands": bands, "winners": list(ends.items())}


def results(case: Case, money: losses.CaseMoney) -> dict[str, Any]:
    """Each suspect's running result. A large win is shown among its player's latest rounds."""
    series = [money.running(player) for player in case.players]
    if case.kind == Case.Kind.LARGE_WIN:
        nets = losses.recent(case).values_list("net", flat=True)[: losses.RECENT]
        series = [list(accumulate(list(nets)[::-1], initial=0))]
    ends = zip(case.players, (totals[-1] for totals in series), strict=True)
    return {"chart": charts.running(series), "rounds": len(series[0]) - 1, "ends": list(ends)}


def pace(case: Case, money: losses.CaseMoney) -> dict[str, Any]:
    """The time that the player took over each of their last moves, and their rounds by the hour."""
    name, rounds = str(case.players[0]), Round.objects.in_bulk(list(money.rounds))
    steps = counting.steps_of(list(rounds))
    made = (turn for pk in money.rounds for turn in counting.turns(rounds[pk], steps[pk]))
    took = [turn.took for turn in made if turn.player == name and turn.took is not None][-_MOVES:]
    last = timezone.localtime(case.last_round.ended_at).replace(minute=0, second=0, microsecond=0)
    first = last - timedelta(hours=_HOURS - 1)
    ended = losses.recent(case).filter(ended_at__gte=first).values_list("ended_at", flat=True)
    by_hour = Counter((at - first) // timedelta(hours=1) for at in ended)
    return {
        "moves": _columns(took, least_top=5),
        "hours": _columns([by_hour[hour] for hour in range(_HOURS)]),
        "from": first,
    }


def _columns(values: Sequence[float], least_top: float = 0) -> dict[str, Any]:
    """Lay out a bar chart. `least_top` is the smallest scale, so that network jitter looks flat."""
    most, slot = max(values, default=0), 100 / max(len(values), 1)
    heights = (
        max(round(_HEIGHT * value / max(most, least_top)), 1) if value else 0 for value in values
    )
    bars = [
        {"x": f"{slot * place:.2f}%", "y": _HEIGHT - height, "height": height}
        for place, height in enumerate(heights)
    ]
    return {"bars": bars, "width": f"{slot * 0.8:.2f}%", "most": most, "height": _HEIGHT}

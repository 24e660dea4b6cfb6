"""Each operator's statement for a gaming day: what moved, what its players lost, and who owes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

from django.db.models import QuerySet

from ledger.days import Period
from ledger.db.snapshot import snapshot
from ledger.models import Operator
from ledger.money import currency

from ..pack.operator_days import Held, add_up, close_day
from ..totals import store


def statements(operators: QuerySet[Operator], first: date, last: date) -> list[dict[str, Any]]:
    """For each operator, the period's figures and those of each of its days."""
    with snapshot():
        names = dict(operators.order_by("name").values_list("pk", "name"))
        days: dict[int, list[dict[str, Any]]] = {pk: [] for pk in names}
        for day, pk, figures in daily(list(names), store.days_listed(first, last)):
            days[pk].append({"day": day, **figures})
    about = {"from": first, "to": last, "currency": currency().code}
    return [
        {"operator": pk, "name": name, **about, **add_up(days[pk]), "days": days[pk]}
        for pk, name in names.items()
    ]


def daily(operators: list[int], days: Sequence[date]) -> Iterator[tuple[date, int, dict[str, int]]]:
    """Run it in a snapshot. The days are in order, and nothing happened on any that is left out."""
    if not (operators and days):
        return
    period = Period(days[0], days[-1])
    held, totals = (
        _held_at(operators, period.start),
        store.by_day("operators", period, among=operators),
    )
    for day in days:
        moved = {row["operator"]: row for row in totals.get(day, ())}
        for pk in operators:
            figures, held[pk] = close_day(held[pk], Counter(moved.get(pk, {})))
            yield day, pk, figures


def _held_at(operators: list[int], moment: datetime) -> dict[int, Held]:
    held: Counter[tuple[int, str]] = Counter()
    for row in store.held_at(moment):
        held[row["operator"], row["kind"]] += row["amount"]
    return {
        pk: Held(held[pk, "seat"] + held[pk, "staked"], held[pk, "wallet"], -held[pk, "operator"])
        for pk in operators
    }

"""The reports' pages. Each returns a workbook instead when given `?format=xlsx`."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render

from ledger.core import clock
from ledger.core.days import Period
from ledger.core.roles import READERS
from ledger.models import Operator
from ledger.web.access import SignedIn, allow
from ledger.web.forms import DaysForm
from ledger.web.reports import wants_workbook, workbook

from ..pack.operator_days import FIGURES, add_up
from ..reports import operators, real_cards, returns, revenue, sections, voids
from ..totals import store
from . import charts

# A longer period is shown by month.
DAYS_SHOWN = 92
# How many of a statement's columns fit across a sheet of paper.
_ACROSS = 8


def _days(request: SignedIn, default: int) -> tuple[tuple[date, date], dict[str, Any]]:
    first, last = revenue.recent(*DaysForm(request.GET).ends(), clock.now(), default)
    return (first, last), {"days": DaysForm(initial={"first": first, "last": last})}


@allow(READERS)
def revenue_report(request: SignedIn) -> HttpResponseBase:
    ends, context = _days(request, 7)
    report = revenue.report_for(request.user, *ends)
    by_day, by_month, *rest = found = sections.of_revenue(report)
    if wants_workbook(request.GET):
        return workbook(request.user, "revenue", Period(*ends), found)
    section, rows = (
        (by_day, report.days) if len(report.days) <= DAYS_SHOWN else (by_month, report.months)
    )
    practised = any(row["practice"] for row in rows)
    apart = [
        row | {name: row[name] - row[f"practice_{name}"] for name in ("house", "commission")}
        for row in rows
    ]
    context |= {
        "section": section,
        "sections": rest,
        "chart": charts.bars(apart, ("house", "commission", "practice")[: 2 + practised]),
        "monthly": section is by_month,
        "practised": practised,
        "unstored": len(store.unstored(Period(*ends), clock.now())),
    }
    return render(request, "console/reports/revenue.html", context)


@allow(READERS)
def return_report(request: SignedIn) -> HttpResponseBase:
    ends, context = _days(request, returns.WATCHED_DAYS)
    found = returns.returns(Period(*ends))
    if wants_workbook(request.GET):
        return workbook(request.user, "returns", Period(*ends), sections.of_returns(found))
    drawn = [(series, charts.band(series["days"])) for series in found]
    return render(
        request, "console/reports/returns.html", context | {"found": drawn, "band": returns.BAND}
    )


@allow(READERS)
def void_report(request: SignedIn) -> HttpResponseBase:
    ends, context = _days(request, 7)
    found = voids.report(Period(*ends))
    if wants_workbook(request.GET):
        return workbook(request.user, "voids", Period(*ends), sections.of_voids(found))
    return render(request, "console/reports/voids.html", context | {"found": found})


@allow(READERS)
def card_report(request: SignedIn) -> HttpResponseBase:
    ends, context = _days(request, real_cards.WATCHED_DAYS)
    found = real_cards.against_chance(Period(*ends))
    if wants_workbook(request.GET):
        return workbook(request.user, "cards", Period(*ends), sections.of_cards(found))
    return render(request, "console/reports/real_cards.html", context | {"found": found})


@allow(READERS)
def operator_statements(request: SignedIn) -> HttpResponseBase:
    ends, context = _days(request, 7)
    found = operators.statements(Operator.objects.all(), *ends)
    if wants_workbook(request.GET):
        return workbook(request.user, "operators", Period(*ends), sections.of_statements(found))
    shown = [
        (made | {"size": abs(made["owed"])}, list(_blocks(made)), sections.of_settlements([made]))
        for made in found
    ]
    return render(
        request, "console/reports/operator_statements.html", context | {"statements": shown}
    )


def _blocks(statement: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Split a statement into tables, with a row for each figure and a column per day or month."""
    form = "%-d %b" if len(statement["days"]) <= 31 else "%b %Y"
    spans = groupby(statement["days"], lambda day: day["day"].strftime(form))
    columns = [("All", statement), *reversed([(name, add_up(list(days))) for name, days in spans])]
    for start in range(0, len(columns), _ACROSS):
        names, figures = zip(*columns[start : start + _ACROSS], strict=True)
        rows = [(label, [each[key] for each in figures]) for key, label in FIGURES.items()]
        yield {"names": names, "rows": rows}

"""Reports and exports."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from ledger.days import Period
from ledger.models import Operator, Transfer
from ledger.roles import READERS
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, DaysForm, page_with_forms, paged

from ..audit import exports, signing
from ..audit.pack.operator_days import FIGURES
from ..audit.reports import operators, real_cards, returns, revenue
from ..models import Export, Seal, Table
from ..rules.registry import GAMES
from . import charts

_ANY = {"": "Any"}


def _tables() -> list[tuple[Any, str]]:
    """By name. The number is added only where two share one."""
    named = list(Table.objects.order_by("name", "pk").values_list("pk", "name"))
    uses = Counter(name for _, name in named)
    return [("", "Any"), *((pk, f"{n} (table {pk})" if uses[n] > 1 else n) for pk, n in named)]


class ListingForm(DaysForm):
    listing = forms.ChoiceField(
        label="List",
        choices={"entries": "Entries", "wagers": "Wagers", "hands": "Hand histories (PHH)"},
    )
    form = forms.ChoiceField(label="Format", choices={"csv": "CSV", "xlsx": "Excel (XLSX)"})
    game = forms.ChoiceField(
        required=False, choices=_ANY | {key: game.title for key, game in GAMES.items()}
    )
    table = forms.TypedChoiceField(required=False, coerce=int, choices=_tables)
    player = forms.CharField(max_length=150, required=False)
    kind = forms.ChoiceField(
        label="Kind of entry", required=False, choices=_ANY | dict(Transfer.Kind.choices)
    )


def _days(request: SignedIn, default: int) -> tuple[Any, dict[str, Any]]:
    first, last = revenue.recent(*DaysForm(request.GET).ends(), timezone.now(), default)
    return (first, last), {"days": DaysForm(initial={"first": first, "last": last})}


@allow(READERS)
def revenue_report(request: SignedIn) -> HttpResponse:
    ends, context = _days(request, 7)
    report = revenue.report(*ends)
    context |= {"report": report, "chart": charts.bars(report.days, ("house", "commission"))}
    context["behind"] = f"first={report.first}&last={report.last}"
    return render(request, "console/revenue.html", context)


@allow(READERS)
def return_report(request: SignedIn) -> HttpResponse:
    ends, context = _days(request, returns.WATCHED_DAYS)
    found = [(series, charts.band(series["days"])) for series in returns.returns(Period(*ends))]
    return render(request, "console/returns.html", context | {"found": found, "band": returns.BAND})


@allow(READERS)
def card_report(request: SignedIn) -> HttpResponse:
    ends, context = _days(request, real_cards.WATCHED_DAYS)
    context["found"] = real_cards.against_chance(Period(*ends))
    return render(request, "console/real_cards.html", context)


@allow(READERS)
def export(request: SignedIn) -> HttpResponse:
    def ask(first: Any, last: Any, listing: str = "pack", form: str = "zip", **filters: Any) -> str:
        chosen = {name: value for name, value in filters.items() if value}
        made = exports.ask(request.user, listing, form, Period(first, last), chosen)
        return f"You asked for {exports.file_name(made)}. It is listed below."

    def in_words(filters: dict[str, Any]) -> dict[str, Any]:
        names: dict[str, Any] = {
            "table": tables,
            "game": titles,
            "kind": dict(Transfer.Kind.choices),
        }
        return {name: names.get(name, {}).get(value, value) for name, value in filters.items()}

    tables, titles = dict(_tables()), {key: game.title for key, game in GAMES.items()}
    listed = paged(request, Export.objects.select_related("asked_by"), "id", 10)
    context = {
        "older": listed["older"],
        "rows": [
            (e, exports.file_name(e), exports.percent_done(e), in_words(e.filters))
            for e in listed["rows"]
        ],
        "public_key": signing.public_key(),
        "sealed_until": Seal.objects.order_by("until").values_list("until", flat=True).last(),
    }
    actions = {"pack": Action(DaysForm, ask), "listing": Action(ListingForm, ask)}
    return page_with_forms(request, "console/exports.html", actions, context)


@allow(READERS)
def operator_statements(request: SignedIn) -> HttpResponse:
    days, context = _days(request, 7)
    shown = []
    for made in operators.statements(Operator.objects.all(), *days):
        columns = [made, *reversed(made["days"])]
        rows = [(label, [column[name] for column in columns]) for name, label in FIGURES.items()]
        shown.append((made | {"size": abs(made["owed"])}, rows))
    return render(request, "console/operator_statements.html", context | {"statements": shown})

"""Exports, and the seals."""

from collections import Counter
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from ledger.days import Period, calendar
from ledger.models import Transfer
from ledger.roles import READERS
from ledger.web.access import SignedIn, allow
from ledger.web.columns import Column, Time
from ledger.web.forms import Action, DaysForm, page_with_forms, paged
from ledger.web.reports import Day, Section

from ..audit import exports, rechecks, signing
from ..models import Export, Seal, Table
from ..rules.registry import GAMES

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
    return page_with_forms(request, "console/reports/exports.html", actions, context)


@allow(READERS)
def seals(request: SignedIn) -> HttpResponse:
    listed = paged(request, rechecks.listed(), "id", 50)
    columns = [
        Day("Gaming day", lambda seal: calendar().day_of(seal.since)),
        Time("Sealed up to", "until"),
        Time("Last checked", "checked_at"),
        Column(
            "Found",
            lambda seal: seal.fault or ("Sound" if seal.checked_at else "Not yet checked again"),
        ),
    ]
    context = {
        "section": Section(
            "Seals", columns, listed["rows"], "The first seal comes when this gaming day ends."
        ),
        "older": listed["older"],
        "stalest": rechecks.in_turn(rechecks.listed()).first(),
        "minutes": settings.CASINO_RECHECK_MINUTES,
    }
    return render(request, "console/reports/seals.html", context)

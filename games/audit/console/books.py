"""Exports, and the seals."""

from collections import Counter
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from ledger.core.days import Period
from ledger.core.roles import READERS
from ledger.models import Transfer
from ledger.web.access import SignedIn, allow
from ledger.web.columns import Number, Time
from ledger.web.forms import Action, DaysForm, page_with_forms, paged
from ledger.web.reports import Day, Section, Sentence

from ...models import Export, Seal, Table
from ...rules.registry import GAMES
from .. import exports, rechecks, signing

_ANY = {"": "Any"}
_DAYS_ON_A_PAGE = 31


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


def _found(day: rechecks.SealedDay) -> str:
    if not day.faults:
        return "Sound" if day.checked_at else "Not yet checked again"
    first, *others = day.faults
    return f"Fault: {first}" + (f" (and {len(others)} more)" if others else "")


@allow(READERS)
def seals(request: SignedIn) -> HttpResponse:
    newest = paged(request, Seal.objects.only("since"), "id", 1)["rows"]
    days = rechecks.days_until(newest[0], _DAYS_ON_A_PAGE) if newest else []
    columns = [
        Day("Gaming day", "day"),
        Number("Seals", "seals"),
        Time("Sealed up to", "until"),
        Time("Last checked", "checked_at"),
        Sentence("Found", _found),
    ]
    has_older = days and Seal.objects.filter(pk__lt=days[-1].first).exists()
    context = {
        "section": Section("Sealed days", columns, days, "The first seal comes within 15 minutes."),
        "older": days[-1].first if has_older else None,
        "stalest": rechecks.in_turn(rechecks.listed()).first(),
        "minutes": settings.CASINO_RECHECK_MINUTES,
    }
    return render(request, "console/reports/seals.html", context)

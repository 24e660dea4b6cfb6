"""The bounds of private tables, and each table's bars."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from ledger.core.refusals import Refusal
from ledger.core.roles import DEALERS, READERS, SUPERVISORS
from ledger.web.access import SignedIn, allow
from ledger.web.editing import EditForm
from ledger.web.forms import Action, MoneyField, Question, ReasonForm, page_with_forms

from ..models import Table
from ..tables.terms_form import PercentField
from . import bars, policy, private


class PolicyForm(EditForm):
    allowed = forms.BooleanField(label="Players may open private tables", required=False)
    min_stake = MoneyField(label="Minimum stake", help_text="The big blind, or the minimum bet.")
    max_stake = MoneyField(label="Maximum stake", help_text="Any ante, blind or bet limit.")
    min_commission_bps = PercentField(0, 1000, label="Minimum commission (%)")
    max_commission_bps = PercentField(0, 1000, label="Maximum commission (%)")
    min_commission_cap = MoneyField(0, label="Lowest commission cap")
    tables_per_host = forms.IntegerField(label="Open tables for a host", min_value=1, max_value=20)
    empty_minutes = forms.IntegerField(
        label="Minutes empty before closing", min_value=1, max_value=1440
    )
    reason = forms.CharField(max_length=500)

    def clean(self) -> dict[str, Any]:
        return {k: v for k, v in self.cleaned_data.items() if k in self.edited or k == "reason"}


class BarForm(ReasonForm):
    player = forms.CharField(max_length=150)
    field_order = ("player",)


@allow(SUPERVISORS)
def private_tables(request: SignedIn) -> HttpResponse:
    def save(reason: str, **settings: Any) -> str:
        policy.change(request.user, settings, reason)
        return "Saved." if settings else "Nothing was changed."

    now = policy.current()
    initial = {name: getattr(now, name) for name in policy.SETTINGS}
    running = Table.objects.filter(host__isnull=False, status__in=private.RUNNING)
    context = {
        "policy": now,
        "bounds": policy.in_words(now),
        "tables": running.select_related("host").order_by("pk"),
    }
    edit = {"main": Action(PolicyForm, save, {"initial": initial})}
    actions = edit if request.user.is_superuser else {}
    return page_with_forms(request, "console/tables/private_tables.html", actions, context)


@allow(DEALERS | READERS)
def table_bars(request: SignedIn, table_id: int) -> HttpResponse:
    table, user = get_object_or_404(Table, pk=table_id), request.user

    def ask(player: str, reason: str) -> Question:
        return Question(f"Bar {bars.player_named(player)} from {table.name}?", "Bar")

    def bar(player: str, reason: str) -> str:
        bars.bar(user, table_id, found := bars.player_named(player), reason)
        return f"You barred {found} from {table.name}."

    def lift(player: str, reason: str) -> str:
        if not bars.at(table_id).filter(player=(found := bars.player_named(player))).exists():
            raise Refusal("not_barred", f"{found} is not barred from {table.name}.")
        bars.lift(user, table_id, found, reason)
        return f"You let {found} back to {table.name}."

    seated = table.seats.filter(left_at=None).order_by("number")
    context = {
        "table": table,
        "bars": bars.at(table_id),
        "seated": seated.values_list("player__username", flat=True),
    }
    actions = {"bar": Action(BarForm, bar, confirm=ask), "lift": Action(BarForm, lift)}
    shown = actions if user.roles & DEALERS else {}
    return page_with_forms(request, "console/tables/bars.html", shown, context)

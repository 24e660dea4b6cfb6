"""A dealer's pages."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from ledger.days import Period
from ledger.people.staff import holding
from ledger.refusals import Invalid
from ledger.roles import CASHIERS, DEALERS, READERS, STAFF, Role
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, DaysForm, page_with_forms

from ..audit.reports import revenue
from ..floor.staff import setup
from ..floor.table import view
from ..models import Table
from ..rules.registry import GAMES
from .table_form import TableForm, TermsForm


@allow(STAFF)
def home(request: SignedIn) -> HttpResponse:
    user = request.user
    if not user.roles & DEALERS:
        return redirect("admin:players" if user.roles & CASHIERS else "admin:revenue")
    tables = view.lobby((Table.Status.NEW, Table.Status.OPEN, Table.Status.PAUSED))
    groups = {
        "Your tables": [table for table in tables if table["dealer"] == user.username],
        "Other dealers' tables": [table for table in tables if table["dealer"] != user.username],
    }
    games = [game() for game in GAMES.values()]
    return render(request, "console/home.html", {"groups": groups, "games": games})


def _settings_page(request: SignedIn, table: Table, save: Any) -> HttpResponse:
    options = {"table": table, "may_consent": Role.SUPERVISOR in request.user.roles}
    context = {"table": table, "rules": table.rules}
    actions = {"main": Action(TableForm, save, options)}
    return page_with_forms(request, "console/table_settings.html", actions, context)


def _known(game: str) -> str:
    if game not in GAMES:
        raise Http404
    return game


@allow(DEALERS)
def new_table(request: SignedIn, game: str) -> HttpResponse:
    def create(reason: str, **settings: Any) -> HttpResponse:
        return redirect("admin:table", setup.create_table(request.user, game, settings, reason).pk)

    return _settings_page(request, Table(game=_known(game)), create)


@allow(DEALERS)
def table_settings(request: SignedIn, table_id: int) -> HttpResponse:
    def change(reason: str, **settings: Any) -> HttpResponse:
        setup.change_table(request.user, table_id, settings, reason)
        return redirect("admin:table", table_id)

    return _settings_page(request, get_object_or_404(Table, pk=table_id), change)


@allow(DEALERS)
def odds_preview(request: SignedIn, game: str) -> HttpResponse:
    """The odds of the terms as they stand in the form, while it is being edited."""
    form = TermsForm(request.GET, GAMES[_known(game)]())
    context: dict[str, Any]
    try:
        if not form.is_valid():
            name, errors = next(iter(form.errors.items()))
            where = f"{form[name].label}: " if name in form.fields else ""
            raise Invalid("bad_terms", f"{where}{errors[0]}")
        context = {"rules": setup.read_terms(game, form.cleaned_data["terms"])}
    except Invalid as refusal:
        context = {"problem": refusal.message}
    return render(request, "console/odds.html", context)


@allow(DEALERS | READERS)
def run_table(request: SignedIn, table_id: int) -> HttpResponse:
    context = {
        "table": get_object_or_404(Table, pk=table_id),
        "may_deal": bool(request.user.roles & DEALERS),
        "dealers": holding(DEALERS).exclude(pk=request.user.pk),
    }
    return render(request, "console/table.html", context)


@allow(DEALERS)
def shift(request: SignedIn) -> HttpResponse:
    first, last = revenue.recent(*DaysForm(request.GET).ends(), timezone.now(), days=1)
    context = revenue.shift(request.user, Period(first, last))
    days = DaysForm(initial={"first": first, "last": last})
    return render(request, "console/shift.html", context | {"days": days})

"""The lobby's page."""

from itertools import groupby
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from ledger.books import accounts, house
from ledger.controls import restrictions
from ledger.core.languages import say
from ledger.core.roles import EVERYONE, Role
from ledger.web.access import SignedIn, allow, public
from ledger.web.forms import Form, MoneyField

from ...integrity import traces
from ...rules.registry import GAMES
from ...tables.players import seats
from .. import listing, policy


def _games() -> list[tuple[str, str]]:
    return [("", say("All games")), *((key, say(game.title)) for key, game in GAMES.items())]


class Filters(Form):
    game = forms.ChoiceField(label=_("Game"), choices=_games, required=False)
    min_stake = MoneyField(0, label=_("Stakes from"), required=False)
    max_stake = MoneyField(label=_("Stakes up to"), required=False)
    free = forms.BooleanField(label=_("With a free seat"), required=False)
    page = forms.IntegerField(min_value=1, required=False, widget=forms.HiddenInput)

    def wanted(self) -> listing.Wanted:
        """An invalid field shows its error, and is not used as a filter."""
        self.is_valid()
        return listing.Wanted(**{name: value for name, value in self.cleaned_data.items() if value})


@allow(EVERYONE)
def lobby(request: SignedIn) -> HttpResponse:
    user = request.user
    if Role.PLAYER not in user.roles:
        return redirect("admin:index")
    filters = Filters(request.GET)
    found = listing.seen_by(user.pk, filters.wanted())
    by_game = groupby(found["tables"], lambda table: table["game"])
    context: dict[str, Any] = {
        "filters": filters,
        "games": [(GAMES[key](), list(tables)) for key, tables in by_game],
        "balance": accounts.balance(accounts.wallet(user.pk)),
        "seated_at": seats.tables_of(user),
        "house": house.current(),
        "barred": restrictions.notice(user),
        "may_host": policy.current().allowed,
    }
    return render(request, "lobby/lobby.html", found | context)


@public
def fair_play(request: HttpRequest) -> HttpResponse:
    return render(request, "lobby/fair_play.html", {"days": traces.KEPT_DAYS})

"""A tournament's page, and a player's own tournaments and their rounds."""

from datetime import datetime
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpResponse
from django.shortcuts import render

from ledger.controls import restrictions
from ledger.core import clock
from ledger.core.roles import EVERYONE, PLAYERS
from ledger.web.access import SignedIn, allow
from ledger.web.forms import paged

from ..models import Entrant, Round, Table
from ..tables import history
from . import following, standings

_MOST_TABLES = 12


@allow(EVERYONE)
def tournament(request: SignedIn, tournament_id: int) -> HttpResponse:
    user, found = request.user, standings.find(request.user, tournament_id)
    shown, rows = standings.summary(found), following.ranked(found)
    own = following.own_entry(found, user)
    due = shown["level_ends_at"] if found.started_at else found.starts_at
    is_refresh = "X-Background" in request.headers
    seated = Count("seats", filter=Q(seats__left_at=None))
    tables = found.tables.filter(status__in=Table.RUNNING).annotate(players=seated)
    has_played = bool(own and (own["is_in"] or own["place"]))
    context = {
        "shown": shown,
        "found": found,
        "price": found.buy_in + found.fee,
        "own": own,
        "has_played": has_played,
        "own_row": next((row for row in rows if row["player"] == user.pk), None),
        "may_enter": found.takes_entries and found.entries < found.most_entrants,
        "barred": restrictions.notice(user),
        "seconds_left": not found.ended_at and _seconds_until(due),
        "seconds_to_enter": _seconds_until(shown["entries_close_at"]),
        "standings": Paginator(rows, following.PAGE).get_page(request.GET.get("page")),
        "payouts": _payouts(shown["payouts"]),
        # The structure never changes, so a refresh leaves it out.
        "levels": [] if is_refresh else _levels(found),
        "tables": tables.order_by("pk")[:_MOST_TABLES],
        # In seconds. If every entrant has the page open, they make under ten requests a second.
        "refresh": 3 + found.entries // 10,
    }
    return render(request, "lobby/tournament.html", context)


def _seconds_until(moment: datetime | None) -> int:
    return int((moment - clock.now()).total_seconds()) if moment else 0


def _levels(found: Any) -> list[dict[str, Any]]:
    number, made = 0, []
    for level in standings.levels(found):
        number += level["terms"] is not None
        made.append(
            level | {"number": number, "length": "{}:{:02}".format(*divmod(level["seconds"], 60))}
        )
    return made


def _payouts(prizes: list[int]) -> list[tuple[int, int, int]]:
    """Return the first and last place of each run of equal prizes, with that prize."""
    runs = (list(run) for _, run in groupby(enumerate(prizes, 1), lambda each: each[1]))
    return [(run[0][0], *run[-1]) for run in runs]


@allow(PLAYERS)
def own_tournaments(request: SignedIn) -> HttpResponse:
    entries = request.user.tournament_entries.exclude(status=Entrant.Status.WITHDRAWN)
    priced = entries.annotate(price=F("tournament__buy_in") + F("tournament__fee"))
    context = paged(request, priced.select_related("tournament"), "pk")
    return render(request, "account/tournaments.html", context)


@allow(PLAYERS)
def own_rounds(request: SignedIn, tournament_id: int) -> HttpResponse:
    user, found = request.user, standings.find(request.user, tournament_id)
    tables = user.seats.filter(table__tournament=found).values("table")
    ended = Round.objects.filter(history.in_tournament_seat(user.username), table__in=tables)
    page = paged(request, ended.exclude(ended_at=None).select_related("table"), "pk")
    page["rows"] = history.own_wagers(page["rows"], user)
    return render(request, "account/rounds.html", page | {"tournament": found})

"""The void report."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from ledger.days import Period
from ledger.money import currency, in_units
from ledger.roles import READERS
from ledger.web import downloads
from ledger.web.access import SignedIn, allow
from ledger.web.forms import DaysForm

from ..audit.reports import revenue, voids

_ABOUT = "round", "table_name", "game", "dealer", "reason", "asked_by", "approved_by", "why_unknown"
_SUMS = "staked", "would_have_paid", "if_all_stayed", "if_all_timed_out"


@allow(READERS)
def void_report(request: SignedIn) -> HttpResponseBase:
    first, last = revenue.recent(*DaysForm(request.GET).ends(), timezone.now(), 7)
    found = voids.report(period := Period(first, last))
    if request.GET.get("format") == "xlsx":
        names = ["ended", *_ABOUT, "player", *_SUMS]
        head = [name.replace("_", " ").capitalize() for name in names]
        head[-len(_SUMS) :] = [f"{name} ({currency().code})" for name in head[-len(_SUMS) :]]
        return downloads.sheet_response(f"voids-{period}", "xlsx", head, _rows(found))
    days = DaysForm(initial={"first": first, "last": last})
    return render(request, "console/voids.html", {"found": found, "days": days})


def _rows(found: list[dict[str, Any]]) -> Iterator[list[Any]]:
    for void in found:
        ended = timezone.localtime(void["ended_at"]).replace(tzinfo=None, microsecond=0)
        for player in void["players"] or [{}]:
            sums = (player.get(name) for name in _SUMS)
            cells = [None if amount is None else in_units(amount) for amount in sums]
            yield [ended, *(void[name] for name in _ABOUT), player.get("name"), *cells]

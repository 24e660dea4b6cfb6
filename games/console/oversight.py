"""A supervisor's pages: the live floor, and one queue of all that waits for them."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.utils import timezone

from ledger import house, oversight
from ledger.cage import adjustments
from ledger.models import Account, Adjustment, Alert
from ledger.roles import SUPERVISORS
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, Form, ReasonForm, page_with_forms

from ..floor.staff import orders, voids
from ..floor.table import outages
from ..models import Seat, Table, VoidRequest, table_name

SHOWN = 50


class ItemForm(Form):
    item = forms.IntegerField(min_value=1, max_value=10**15)
    reason = forms.CharField(max_length=500, required=False)


class DecisionForm(ItemForm):
    approve = forms.BooleanField(required=False)


def _waiting() -> dict[str, Any]:
    asked = VoidRequest.objects.filter(status=VoidRequest.Status.PENDING)
    pending = Adjustment.objects.filter(status=Adjustment.Status.PENDING)
    alerts = Alert.objects.filter(resolved_at=None).select_related("raised_by")
    return {
        "voids": asked.select_related("round__table", "asked_by"),
        "adjustments": pending.select_related("player", "asked_by"),
        "alerts": alerts.annotate(table_name=table_name("table_id")),
    }


@allow(SUPERVISORS)
def floor(request: SignedIn) -> HttpResponse:
    now, this_house = timezone.now(), house.current()
    running = Table.objects.filter(status__in=(Table.Status.OPEN, Table.Status.PAUSED))
    seated = dict(Seat.objects.filter(left_at=None).values_list("table").annotate(Count("pk")))
    chips = Account.objects.filter(kind__in=("seat", "wagers"), table_id__in=running.values("pk"))
    in_play = dict(chips.values_list("table_id").annotate(Sum("balance")))
    rows: list[dict[str, Any]] = [
        {
            "table": table,
            "players": seated.get(table.pk, 0),
            "in_play": int(in_play.get(table.pk, 0)),
            "late": max(now - (table.due_at or now), timedelta()).total_seconds(),
        }
        for table in running.select_related("dealer").order_by("pk")
    ]

    def switch(stopped: bool) -> Action:
        def do(reason: str) -> str:
            orders.set_gaming_stopped(request.user, stopped, reason)
            return "No new round will start." if stopped else "Gaming has started again."

        return Action(ReasonForm, do)

    swept_at = outages.last_sweep()
    context = {
        "rows": rows,
        "in_play": sum(row["in_play"] for row in rows),
        "players": sum(seated.values()),
        "clocks_alive": swept_at and now - swept_at < outages.SWEEP_MISSED,
        "stopped": this_house.gaming_stopped,
        "waiting": sum(items.count() for items in _waiting().values()),
    }
    actions = {"stop": switch(True), "restart": switch(False)}
    return page_with_forms(request, "console/floor.html", actions, context)


@allow(SUPERVISORS)
def queue(request: SignedIn) -> HttpResponse:
    def deciding(decide: Any) -> Action:
        def do(item: int, approve: bool, reason: str) -> str:
            return f"The request is {decide(request.user, item, approve, reason).status}."

        return Action(DecisionForm, do)

    def resolve(item: int, reason: str) -> str:
        oversight.resolve_alert(request.user, item, reason)
        return "Closed."

    actions = {
        "void": deciding(voids.decide),
        "adjustment": deciding(adjustments.decide),
        "alert": Action(ItemForm, resolve),
    }
    context = {name: items.order_by("pk")[:SHOWN] for name, items in _waiting().items()}
    return page_with_forms(request, "console/queue.html", actions, context)

"""The live floor, for supervisors."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpResponse

from ledger.books import house
from ledger.core import clock
from ledger.core.refusals import Refusal
from ledger.core.roles import SUPERVISORS
from ledger.models import Account
from ledger.web.access import SignedIn, allow
from ledger.web.fields import Reason
from ledger.web.forms import Action, page_with_forms

from ... import queue
from ...models import Seat, Table
from ..engine import outages
from ..staff import dealer_actions


@allow(SUPERVISORS)
def floor(request: SignedIn) -> HttpResponse:
    now, this_house = clock.now(), house.current()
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

    def switch(stopped: bool, done: str) -> Action:
        def do(reason: str) -> str:
            if this_house.gaming_stopped == stopped:
                raise Refusal("already_decided", f"Somebody had already {done}.")
            dealer_actions.set_gaming_stopped(request.user, stopped, reason)
            return f"You {done}."

        return Action(Reason, do)

    swept_at = outages.last_sweep()
    context = {
        "rows": rows,
        "in_play": sum(row["in_play"] for row in rows),
        "players": sum(seated.values()),
        "clocks_alive": swept_at and now - swept_at < outages.SWEEP_MISSED,
        "stopped": this_house.gaming_stopped,
        "stop": this_house,
        "waiting": queue.count(),
    }
    actions = {
        "stop": switch(True, "stopped all gaming"),
        "restart": switch(False, "started gaming again"),
    }
    return page_with_forms(request, "console/tables/floor.html", actions, context)

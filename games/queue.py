"""One queue of all that waits for a supervisor."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse

from ledger.books import house
from ledger.cage.corrections.console import approving_as_debt
from ledger.controls import approvals, oversight
from ledger.controls.console.approvals import deciding, panels
from ledger.core.models import get_or_missing
from ledger.core.refusals import Refusal
from ledger.core.roles import DEALERS, SUPERVISORS
from ledger.models import Alert, User
from ledger.users.staff import holding
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, Form, page_with_forms

from .integrity import cases, measures
from .models import Case, table_name
from .tables.staff import dealers, orders


class ItemForm(Form):
    item = forms.IntegerField(min_value=1, max_value=10**15)
    reason = forms.CharField(max_length=500, required=False)


class AnswerForm(ItemForm):
    # How long the alert's message was on the page. More may be added to it.
    read = forms.IntegerField(required=False)
    outcome = forms.ChoiceField(choices=Alert.Outcome, required=False)


class SuccessorForm(ItemForm):
    dealer = forms.CharField(max_length=150)


def count() -> int:
    requests = map(approvals.waiting, approvals.kinds().values())
    return sum(items.count() for items in (*requests, *_cases_and_alerts().values()))


def _cases_and_alerts() -> dict[str, QuerySet[Any]]:
    alerts = Alert.objects.filter(resolved_at=None, case=None).select_related("raised_by")
    open_cases = cases.still_open().defer("findings")
    return {
        # Apart, so that no run of large wins can push a cheat off the page.
        "collusions": open_cases.filter(kind=Case.Kind.COLLUSION),
        "reviews": open_cases.exclude(kind=Case.Kind.COLLUSION),
        "alerts": alerts.annotate(
            table_name=table_name("table_id"), likely=oversight.likely_outcome()
        ),
    }


@allow(SUPERVISORS)
def queue(request: SignedIn) -> HttpResponse:
    user = request.user

    def reassign(item: int, reason: str, dealer: str) -> str:
        table_id = get_or_missing(
            Alert.objects.filter(kind=dealers.ALERT).filter(pk=item), "alert"
        ).table_id
        order = orders.Order(user, reason, dealer=dealer, seen_dealer="")
        table = orders.act(table_id or 0, "hand-over", order).public
        return f"You gave {table['name']} to {table['dealer']}."

    actions = {
        "decide": deciding(user),
        "as_debt": approving_as_debt(user),
        "alert": Action(AnswerForm, lambda **sent: _answer(user, **sent)),
        "successor": Action(SuccessorForm, reassign),
    }
    requests = approvals.all_waiting()
    context: dict[str, Any] = {
        name: list(items.order_by("pk")[: approvals.SHOWN])
        for name, items in _cases_and_alerts().items()
    } | {"requests": panels(user, requests)}
    more = max(count() - sum(map(len, context.values())), 0)
    extra = {"more": more, "dealers": holding(DEALERS), "is_demo": house.current().is_demo}
    return page_with_forms(request, "console/queue/queue.html", actions, context | extra)


def _answer(user: User, item: int, reason: str, read: int | None, outcome: str) -> str:
    alert = get_or_missing(
        Alert.objects.annotate(table_name=table_name("table_id")).filter(pk=item), "alert"
    )
    about = f"round {alert.round_id}" if alert.round_id else alert.table_name or "the house"
    about = str(User.objects.get(pk=alert.about_user)) if alert.about_user else about
    if alert.resolved_at is None and read not in (None, len(alert.message)):
        raise Refusal("changed_meanwhile", f"More has been said about {about}. Read it first.")
    closed = measures.resolve_alert(user, item, reason, "" if alert.resolved_at else outcome)
    if (closed.resolved_by, closed.resolution) != (user, reason) or outcome not in (
        "",
        closed.outcome,
    ):
        first = f"{closed.resolved_by or 'The house'} had already closed the alert about {about}"
        raise Refusal("already_decided", f"{first}: “{closed.resolution}”. Yours was not saved.")
    ended = f" It was {closed.outcome}." if closed.outcome else ""
    return f"You closed the {alert.kind.replace('_', ' ')} alert about {about}.{ended}"

"""Deciding requests of every kind, on any page that shows them."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from ...core.refusals import Forbidden
from ...models import Request, StaffMessage, User
from ...web.fields import Decision
from ...web.forms import Action, ItemForm, Question, form_for
from .. import approvals

DecisionForm = form_for(
    Decision,
    ItemForm,
    kind=forms.ChoiceField(choices=lambda: {name: name for name in approvals.kinds()}),
)


def panels(user: User, requests: Iterable[Request]) -> list[dict[str, Any]]:
    """The context of `console/queue/request.html` for each of these waiting requests."""
    return [
        {"approval": approvals.of(each), "may_approve": approvals.may_approve(user, each)}
        for each in requests
    ]


def deciding(user: User) -> Action:
    """The action behind the panels' buttons. Approving and rejecting both ask first."""

    def find(kind: str, item: int) -> Request:
        model = approvals.kinds()[kind]
        if not user.roles & approvals.handler(model).deciders:
            raise Forbidden("forbidden", "Your role does not allow this.")
        return approvals.find(model, item)

    def ask(kind: str, item: int, approve: bool, reason: str) -> Question | None:
        approval = approvals.of(request := find(kind, item))
        if not request.is_waiting or approval.why_obsolete():
            return None
        verb = approval.verb.capitalize() if approve else "Reject"
        asked = f"{request.asked_by} asked" + (f": “{request.reason}”." if request.reason else ".")
        aside = " ".join([asked, *(approval.details() if approve else ())])
        return Question(f"{verb} {approval.describe()}?", verb, aside)

    def decide(kind: str, item: int, approve: bool, reason: str) -> str:
        request = approvals.decide(type(find(kind, item)), user, item, approve, reason)
        if request.decided_by != user:
            raise approvals.already_decided(request)
        approval = approvals.of(request)
        return f"You {approval.verb_done if approve else 'rejected'} {approval.describe()}."

    return Action(DecisionForm, decide, confirm=ask)


def tell_answers(request: HttpRequest) -> dict[str, Any]:
    """A context processor that tells a member of staff what became of their requests."""
    user = getattr(request, "user", None)
    if isinstance(user, User) and user.is_staff and "X-Background" not in request.headers:
        for message in StaffMessage.objects.filter(user=user).order_by("pk"):
            (messages.success if message.is_good_news else messages.error)(request, message.text)
            message.delete()
    return {}

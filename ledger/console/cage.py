"""A cashier's pages, and a player as staff see them."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from ..books import statements
from ..cage import adjustments, cashier
from ..days import Period
from ..models import Adjustment, User
from ..people import limits, standing, users
from ..roles import CASHIERS, READERS, Role
from ..tables import tables
from ..web.access import SignedIn, allow
from ..web.forms import Action, Form, KeyedForm, MoneyField, ReasonForm, movements, page_with_forms


class NameForm(Form):
    name = forms.CharField(max_length=users.MAX_NAME)


class PaymentForm(KeyedForm):
    amount = MoneyField()
    reason = forms.CharField(label="Note", max_length=500, required=False)


class AdjustmentForm(KeyedForm):
    sign = forms.TypedChoiceField(
        label="Direction", coerce=int, choices={1: "Give to the player", -1: "Take from the player"}
    )
    amount = MoneyField()
    reason = forms.CharField(max_length=500)
    round_id = forms.IntegerField(
        label="Round that it corrects", min_value=1, max_value=10**15, required=False
    )


@allow(CASHIERS)
def open_account(request: SignedIn) -> HttpResponse:
    def create(name: str) -> dict[str, Any]:
        made, password = cashier.open_account(request.user, name)
        return {"player": made, "password": password}

    return page_with_forms(
        request, "console/new_player.html", {"main": Action(NameForm, create)}, {}
    )


def _cashier_actions(staff: User, person: User) -> dict[str, Action]:
    def paying(pay: Any) -> Action:
        return Action(
            PaymentForm,
            lambda **sent: redirect("admin:receipt", pay(staff, person, **sent).sequence),
        )

    def adjust(sign: int, amount: int, **sent: Any) -> str:
        made = adjustments.ask(staff, person, sign * amount, **sent)
        waits = made.status == Adjustment.Status.PENDING
        return "The adjustment waits for a supervisor." if waits else f"It is {made.status}."

    return {
        "deposit": paying(cashier.deposit),
        "withdraw": paying(cashier.withdraw),
        "adjust": Action(AdjustmentForm, adjust),
        "reset": Action(
            ReasonForm, lambda reason: {"password": standing.reset_password(staff, person, reason)}
        ),
    }


@allow(CASHIERS | READERS)
def player(request: SignedIn, player_id: int) -> HttpResponse:
    staff, person = request.user, users.find_player(player_id)

    def suspending(suspended: bool) -> Action:
        def do(reason: str) -> str:
            standing.set_suspended(staff, person, suspended, reason)
            return "The player is suspended." if suspended else "The player is reinstated."

        return Action(ReasonForm, do)

    actions = _cashier_actions(staff, person) if Role.CASHIER in staff.roles else {}
    if Role.SUPERVISOR in staff.roles:
        actions |= {"suspend": suspending(True), "reinstate": suspending(False)}
    stacks = tables().stacks_of(person)
    context = {
        "player": person,
        "barred": limits.why_barred(person, timezone.now()),
        "seats": [(name, stacks[pk]) for pk, name in tables().names(stacks).items()],
        "limits": person.limits.order_by("kind", "pk"),
        **movements(request, statements.statement(person.pk, Period()).entries),
    }
    return page_with_forms(request, "console/player.html", actions, context)


@allow(CASHIERS | READERS)
def receipt(request: SignedIn, number: int) -> HttpResponse:
    entry = get_object_or_404(cashier.receipts(), sequence=number)
    wallet = entry.transfer.entries.exclude(pk=entry.pk).get()
    context = {"entry": entry, "wallet": wallet, "reference": cashier.reference(entry)}
    return render(request, "console/receipt.html", context)

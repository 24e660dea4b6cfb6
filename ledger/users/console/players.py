"""A cashier's pages, and a player as staff see them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from ...books import statements
from ...cage.corrections import adjustments
from ...cage.corrections.console import adjusting
from ...cage.payments import cashier, unchecked, withdrawals
from ...cage.payments import console as payouts
from ...controls import approvals, holds, restrictions
from ...controls.console import holds as hold_forms
from ...core.days import Period
from ...core.money import format_money, format_signed
from ...core.roles import CASHIERS, READERS, SUPERVISORS, Role
from ...core.tables import tables
from ...models import Cause, Entry, Method
from ...web.access import SignedIn, allow
from ...web.forms import (
    Action,
    DaysForm,
    KeyedForm,
    MoneyField,
    Question,
    ReasonForm,
    movements,
    page_with_forms,
)
from .. import lockouts, resets, users
from . import people


class NameForm(KeyedForm):
    name = forms.CharField(max_length=users.MAX_NAME)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["key"].required = False


class PaymentForm(KeyedForm):
    amount = MoneyField()
    method = forms.TypedChoiceField(
        choices={way: way.capitalize() for way in Method.values},
        required=False,
        empty_value=Method.CASH.value,
    )
    reference = forms.CharField(
        max_length=100, required=False, help_text="The card slip's or the bank's, if there is one."
    )
    reason = forms.CharField(
        label="Note", max_length=500, required=False, help_text="The player sees it."
    )


@allow(CASHIERS)
def open_account(request: SignedIn) -> HttpResponse:
    def create(name: str, key: str) -> dict[str, Any]:
        made, password = cashier.open_account(request.user, name, key)
        return {"player": made, "password": password}

    return page_with_forms(
        request, "console/people/new_player.html", {"main": Action(NameForm, create)}, {}
    )


def _cashier_actions(request: SignedIn, person: Any) -> dict[str, Action]:
    staff = request.user

    def paying(pay: Any) -> Any:
        def do(**sent: Any) -> HttpResponse:
            again = cashier.made_with(staff, sent["key"])
            made = pay(staff, person, **sent)
            if again and isinstance(made, Entry):
                messages.success(request, "This had already gone through. It was not made twice.")
            return payouts.show_outcome(request, made)

        return do

    def query_withdrawal(amount: int, key: str, **_: Any) -> Question | None:
        owed = withdrawals.pending_against(person)
        if amount > person.balance or cashier.made_with(staff, key):
            return None
        if withdrawals.under_review(person):
            text = f"Pay {format_money(amount)} to {person}, whose play is under review?"
            return Question(text, "Pay it all the same", withdrawals.claims_on(person))
        if not owed:
            return None
        left = person.balance - amount
        return Question(
            f"Pay {format_money(amount)} to {person}, with {format_signed(owed)} pending?",
            "Pay it all the same",
            f"That leaves {format_money(left)} in the wallet, which"
            f" {'covers' if left >= -owed else 'does not cover'} what waits for a supervisor.",
        )

    def reset(reason: str) -> str | dict[str, Any]:
        if isinstance(outcome := resets.reset_password(staff, person, reason), str):
            return {"password": outcome, "resets": resets.unfinished(person)}
        sent = f"You sent {approvals.describe(outcome)} to a supervisor."
        return f"{sent} Once it is approved, reset the password again."

    return {
        "deposit": Action(PaymentForm, paying(cashier.deposit)),
        "withdraw": Action(PaymentForm, paying(cashier.withdraw), confirm=query_withdrawal),
        **payouts.paying(request),
        "adjust": adjusting(staff, person),
        "reset": Action(ReasonForm, reset),
    }


@allow(CASHIERS | READERS)
def player(request: SignedIn, player_id: int) -> HttpResponse:
    staff, person = request.user, users.find_player(player_id)

    def unlock(reason: str) -> str:
        lockouts.unlock(staff, person, reason)
        return f"You unlocked {person}."

    actions = _cashier_actions(request, person) if Role.CASHIER in staff.roles else {}
    if staff.roles & (CASHIERS | SUPERVISORS):
        actions |= payouts.putting_back(staff)
        actions["unlock"] = Action(ReasonForm, unlock)
    if Role.SUPERVISOR in staff.roles:
        actions |= hold_forms.actions(staff, person)
    seats = tables().seats_of(person)
    context = {
        "player": person,
        "restrictions": restrictions.of(person),
        "causes": (causes := person.causes.select_related("placed_by")),
        "by_hand": [cause.restriction for cause in causes if cause.source == Cause.BY_HAND],
        **people.summary(person),
        "locked_until": lockouts.locked_until(person),
        "pending": adjustments.pending(person).select_related("asked_by"),
        "hold": (hold := holds.on(person)),
        "unchecked": (amount := unchecked.total(hold)) and unchecked.describe(amount),
        "cases": tables().cases_of(person),
        "withdrawals": withdrawals.still_open().filter(player=person),
        "resets": resets.unfinished(person),
        "seats": seats,
        "on_tables": sum(seat.chips for seat in seats),
        "limits": person.limits.order_by("kind", "pk"),
        **movements(request, statements.statement(person.pk, Period()).entries),
    }
    return page_with_forms(request, "console/people/player.html", actions, context)


@allow(CASHIERS | READERS)
def statement(request: SignedIn, player_id: int) -> HttpResponse:
    person, days = users.find_player(player_id), DaysForm(request.GET)
    opening, closing, entries = statements.statement(person.pk, days.period())
    context = {"days": days, "opening": opening, "closing": closing, "moved": closing - opening}
    context |= {"player": person, **movements(request, entries)}
    return render(request, "console/cage/statement.html", context)


@allow(CASHIERS | READERS)
def receipt(request: SignedIn, number: int) -> HttpResponse:
    entry = get_object_or_404(cashier.receipts(), sequence=number)
    wallet = entry.transfer.entries.exclude(pk=entry.pk).get()
    context = {"entry": entry, "wallet": wallet, "reference": cashier.reference(entry)}
    return render(request, "console/cage/receipt.html", context)

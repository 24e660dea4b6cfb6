"""A cashier's drawer, each shift's page and the list of shifts."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from ...controls import approvals, persons
from ...controls.console.approvals import deciding, panels
from ...core.money import format_money, format_signed
from ...core.roles import CASHIERS, READERS, Role
from ...models import CashMovement, Method, Shift, User
from ...web.access import SignedIn, allow
from ...web.columns import Column, Label, Money, Signed, Time, Who
from ...web.forms import Action, IdField, KeyedForm, Question, form_for, page_with_forms
from ...web.listing import Listing, to
from ..payments import console as payouts
from ..payments import withdrawals
from . import safe, shifts
from .api import BlindCount, NewMovement, Opening, VarianceApproval, VarianceNote

SHOWN = 50
CountForm = form_for(BlindCount, note=None, shift_id=IdField(widget=forms.HiddenInput))
MovementForm = form_for(NewMovement, KeyedForm)


def _counting(counter: User, shift: Shift | None) -> Action:
    def ask(shift_id: int, counted: int) -> Question:
        text = f"Close shift {shift_id} with {format_money(counted)} in the drawer?"
        return Question(text, "Close the shift", "A count cannot be changed afterwards.")

    def count(shift_id: int, counted: int) -> HttpResponse:
        return redirect("admin:cage-shift", shifts.count(counter, shift_id, counted).pk)

    return Action(CountForm, count, {"initial": {"shift_id": shift and shift.pk}}, ask)


@allow(CASHIERS)
def drawer(request: SignedIn) -> HttpResponse:
    user = request.user
    shift = shifts.current(user)

    def open_(opening_float: int) -> str:
        shifts.open_drawer(user, opening_float)
        return f"You opened your drawer with {format_money(opening_float)}."

    def ask_to_open(opening_float: int) -> Question | None:
        if (left := shifts.last_count(user)) in (None, opening_float):
            return None
        text = f"Open the drawer with {format_money(opening_float)}?"
        aside = f"It was left with {format_money(left or 0)}. A second person must confirm this."
        return Question(text, "Open the drawer", aside)

    def move(**sent: Any) -> str:
        what = approvals.describe(safe.ask(user, **sent))
        if persons.may_self_approve(user):
            return f"You recorded {what}. It counts once it is confirmed."
        return f"You asked a second person to confirm {what}."

    actions = {
        "open": Action(Opening, open_, confirm=ask_to_open),
        "count": _counting(user, shift),
        "move": Action(MovementForm, move),
        "decide": deciding(user),
    }
    context = {
        "shift": shift,
        "self_approves": persons.may_self_approve(user),
        "takes_a_float": shifts.takes_a_float(shift),
        "variances": user.shifts.filter(status=Shift.Status.COUNTED).order_by("pk"),
        "movements": panels(user, approvals.waiting(CashMovement)[:SHOWN]),
        "withdrawals": withdrawals.still_open().order_by("status", "pk")[:SHOWN],
    }
    actions |= payouts.paying(request) | payouts.putting_back(user)
    return page_with_forms(request, "console/cage/drawer.html", actions, context)


@allow(CASHIERS | READERS)
def shift(request: SignedIn, shift_id: int) -> HttpResponse:
    user = request.user
    found = shifts.find(user, shift_id)

    def explain(note: str) -> str:
        shifts.explain(user, shift_id, note)
        return "You gave the note."

    def ask(recounted: int | None, reason: str) -> Question | None:
        if found.status != Shift.Status.COUNTED:
            return None
        count = found.counted if recounted is None else recounted
        variance = format_signed((count or 0) - (found.expected or 0))
        text = f"Close the shift of {found.cashier} with a variance of {variance}?"
        return Question(text, "Approve", found.note)

    def approve(**sent: Any) -> str:
        variance = format_signed(shifts.approve(user, shift_id, **sent).variance or 0)
        return f"You closed the shift of {found.cashier} with a variance of {variance}."

    actions = {}
    if user == found.cashier or Role.SUPERVISOR in user.roles:
        actions = {"count": _counting(user, found), "explain": Action(VarianceNote, explain)}
    if Role.SUPERVISOR in user.roles:
        actions["approve"] = Action(VarianceApproval, approve, confirm=ask)
    context = {
        "shift": found,
        "self_approves": persons.may_self_approve(user),
        "movements": safe.movements().filter(shift=found).order_by("pk"),
        **({} if found.status == Shift.Status.OPEN else _sums(found)),
    }
    return page_with_forms(request, "console/cage/shift.html", actions, context)


def _sums(shift: Shift) -> dict[str, Any]:
    paid, moved = shifts.takings(shift), shifts.moved(shift.movements.all())
    return {
        "takings": [
            (way.capitalize(), paid["deposit", way], paid["withdrawal", way])
            for way in Method.values
        ],
        "fills": moved[CashMovement.Kind.FILL],
        "drops": moved[CashMovement.Kind.DROP],
    }


class Shifts(Listing):
    model = Shift
    slug, heading, roles, dated_by = "shifts", "Cashiers' shifts", CASHIERS | READERS, "opened_at"
    search_help_text = "Shift, member of staff, note or time"
    people, numbers, texts = ("cashier", "counted_by", "approved_by"), ("pk",), ("note", "status")
    list_filter = ("status",)
    list_display = (
        Column("Shift", "pk", "pk", link=to("admin:cage-shift")),
        Who("Cashier", "cashier"),
        Time("Opened", "opened_at"),
        Label("Status", "status"),
        Money("Float", "opening_float", "opening_float"),
        Money("Expected", "expected"),
        Money("Counted", "final_count"),
        Signed("Variance", "variance"),
        Column("Note", "note"),
        Who("Approved by", "approved_by"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        return shifts.seen_by(reader)

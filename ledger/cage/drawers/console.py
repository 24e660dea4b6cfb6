"""A cashier's drawer, the safe, each shift's page and the list of shifts."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from ...controls import approvals, persons
from ...controls.console.approvals import deciding, panels
from ...core.money import format_money, format_signed
from ...core.roles import CASHIERS, READERS, SUPERVISORS, Role
from ...models import CashMovement, Method, Reversal, Shift, User
from ...web.access import SignedIn, allow
from ...web.columns import Column, Label, Money, Signed, Time, Who
from ...web.forms import Action, IdField, ItemForm, KeyedForm, Question, form_for, page_with_forms
from ...web.listing import Listing, to
from ..payments import console as payouts
from ..payments import withdrawals
from . import api, cash, safe, shifts

SHOWN = 50
CountForm = form_for(api.BlindCount, note=None, shift_id=IdField(widget=forms.HiddenInput))
MovementForm = form_for(api.NewMovement, KeyedForm)
BankForm = form_for(api.BankMovement, KeyedForm)
SafeCountForm = form_for(api.SafeCount, note=None)
CorrectionForm = form_for(api.MovementCorrection, ItemForm)


def _counting(counter: User, shift: Shift | None, give: Any = shifts.count) -> Action:
    def ask(shift_id: int, counted: int) -> Question:
        text = f"Close the shift with {format_money(counted)} in the drawer?"
        return Question(text, "Close the shift", "Only a supervisor can change a count afterwards.")

    def count(shift_id: int, counted: int) -> HttpResponse:
        return redirect("admin:cage-shift", give(counter, shift_id, counted).pk)

    return Action(CountForm, count, {"initial": {"shift_id": shift and shift.pk}}, ask)


def _asked(user: User, movement: CashMovement) -> str:
    what = approvals.describe(movement)
    if persons.may_self_approve(user):
        return f"You recorded {what}. It counts once it is confirmed."
    return f"You asked a second person to confirm {what}."


def _movement_actions(user: User) -> dict[str, Action]:
    """The forms of `console/cage/movements.html`."""

    def correct(item: int, **sent: Any) -> str:
        return _asked(user, safe.correct(user, item, **sent))

    return {"decide": deciding(user), "correct": Action(CorrectionForm, correct)}


def _movements(user: User, found: QuerySet[CashMovement]) -> dict[str, Any]:
    """The context of `console/cage/movements.html`."""
    latest = list(found.order_by("-pk")[:SHOWN])
    return {
        "waiting": panels(user, (each for each in latest if each.is_waiting)),
        "movements": [each for each in latest if not each.is_waiting],
    }


@allow(CASHIERS)
def drawer(request: SignedIn) -> HttpResponse:
    user = request.user
    shift = shifts.current(user)

    def open_(opening_float: int) -> str:
        shifts.open_drawer(user, opening_float)
        return f"You opened your drawer with {format_money(opening_float)}."

    def ask_to_open(opening_float: int) -> Question | None:
        if (left := shifts.last_count(user)) == opening_float:
            return None
        text = f"Open the drawer with {format_money(opening_float)}?"
        aside = f"It was left with {format_money(left or 0)}. A second person must confirm this."
        return Question(text, "Open the drawer", "Check each digit." if left is None else aside)

    def move(**sent: Any) -> str:
        shifts.require_float(user)
        return _asked(user, safe.ask(user, **sent))

    actions = {
        "open": Action(api.Opening, open_, confirm=ask_to_open),
        "count": _counting(user, shift),
        "move": Action(MovementForm, move),
        "decide": deciding(user),
    }
    context = {
        "shift": shift,
        "needs_float": shifts.needs_float(shift),
        "variances": user.shifts.filter(status=Shift.Status.COUNTED).order_by("pk"),
        "movements": panels(user, approvals.waiting(CashMovement)[:SHOWN]),
        "withdrawals": withdrawals.still_open().order_by("status", "pk")[:SHOWN],
    }
    actions |= payouts.paying(request) | payouts.putting_back(user)
    return page_with_forms(request, "console/cage/drawer.html", actions, context)


@allow(CASHIERS | READERS)
def safe_page(request: SignedIn) -> HttpResponse:
    user, last = request.user, safe.counts().order_by("pk").last()

    def ask(counted: int) -> Question:
        aside = "Only a supervisor can change a count afterwards."
        text = f"Record {format_money(counted)} in the safe?"
        return Question(text, "Record it", aside if last else "The first count is taken as given.")

    def count(counted: int) -> HttpResponse:
        return redirect("admin:cage-shift", safe.count(user, counted).pk)

    def move(**sent: Any) -> str:
        return _asked(user, safe.ask(user, with_bank=True, **sent))

    actions = {}
    if user.roles & (CASHIERS | SUPERVISORS):
        actions = _movement_actions(user) | {
            "count": Action(SafeCountForm, count, confirm=ask),
            "move": Action(BankForm, move),
        }
    context = {"last": last, **_movements(user, safe.movements().filter(shift=None))}
    return page_with_forms(request, "console/cage/safe.html", actions, context)


@allow(CASHIERS | READERS)
def shift(request: SignedIn, shift_id: int) -> HttpResponse:
    user = request.user
    found = shifts.find(user, shift_id)

    def explain(note: str) -> str:
        shifts.explain(user, shift_id, note)
        return "You gave the note."

    def correct_float(opening_float: int, reason: str) -> str:
        shifts.correct_float(user, shift_id, opening_float, reason)
        return f"You corrected the float to {format_money(opening_float)}."

    def ask(recounted: int | None, reason: str) -> Question | None:
        if found.status != Shift.Status.COUNTED:
            return None
        count = found.counted if recounted is None else recounted
        is_safe_now = found.cashier is None and recounted is not None
        due = cash.in_safe() if is_safe_now else found.expected
        variance = format_signed((count or 0) - (due or 0))
        return Question(f"Close {found} with a variance of {variance}?", "Approve", found.note)

    def approve(**sent: Any) -> str:
        variance = format_signed(shifts.approve(user, shift_id, **sent).variance or 0)
        return f"You closed {found} with a variance of {variance}."

    actions = {}
    if Role.SUPERVISOR in user.roles or user in (found.cashier, found.counted_by):
        actions = _movement_actions(user) | {
            "count": _counting(user, found),
            "again": _counting(user, found, shifts.count_again),
            "explain": Action(api.VarianceNote, explain),
            "float": Action(api.FloatCorrection, correct_float),
        }
    if Role.SUPERVISOR in user.roles:
        actions["approve"] = Action(api.VarianceApproval, approve, confirm=ask)
    context = {
        "shift": found,
        "is_last": shifts.shift_after(found) is None,
        "self_approves": persons.may_self_approve(user),
        **_movements(user, safe.movements().filter(shift=found)),
        **({} if found.status == Shift.Status.OPEN else _sums(found)),
    }
    return page_with_forms(request, "console/cage/shift.html", actions, context)


def _sums(shift: Shift) -> dict[str, Any]:
    paid = shifts.takings(shift)
    later = Reversal.objects.filter(transfer__payment__shift=shift, posted__payment__shift=None)
    return {
        "reversed_since": later.exclude(posted=None).exists(),
        "takings": [
            (way.capitalize(), paid["deposit", way], paid["withdrawal", way])
            for way in Method.values
        ],
        "fills": shifts.moved(shift, cash.Kind.FILL),
        "drops": -shifts.moved(shift, cash.Kind.DROP),
    }


class Shifts(Listing):
    model = Shift
    slug, heading, roles, dated_by = "shifts", "Cashiers' shifts", CASHIERS | READERS, "opened_at"
    search_help_text = "Shift, member of staff, note or time"
    people, numbers, texts = ("cashier", "counted_by", "approved_by"), ("pk",), ("note", "status")
    list_filter = ("status",)
    list_display = (
        Column("Shift", "pk", "pk", link=to("admin:cage-shift")),
        Column("Cashier", lambda row: row.cashier or "The safe", "cashier__username"),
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

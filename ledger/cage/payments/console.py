"""Withdrawals that were set aside, and holds: their forms on other pages, and their list."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from ...books import accounts
from ...controls import holds
from ...core.money import format_money, format_signed
from ...core.refusals import Refusal
from ...core.roles import CASHIERS, READERS
from ...core.tables import tables
from ...models import Entry, User, Withdrawal
from ...web.access import SignedIn
from ...web.columns import Column, Money, Time
from ...web.forms import Action, Form, Question
from ...web.listing import Listing, one_of, only, to
from ..corrections import adjustments, debts
from . import cashier, unchecked, withdrawals


class ItemForm(Form):
    item = forms.IntegerField(min_value=1, max_value=10**15)


class PayoutForm(ItemForm):
    reference = forms.CharField(max_length=100, required=False)


class DecisionForm(ItemForm):
    approve = forms.BooleanField(required=False)
    reason = forms.CharField(max_length=500, required=False)


class HoldForm(Form):
    reason = forms.CharField(label="Why", max_length=500, help_text="The player is not told it.")


def show_outcome(request: SignedIn, outcome: Entry | Withdrawal) -> HttpResponse:
    """A receipt, or else word that nothing may be handed over."""
    if isinstance(outcome, Entry):
        return redirect("admin:receipt", outcome.sequence)
    what = withdrawals.describe(outcome)
    if outcome.status == Withdrawal.Status.READY:
        messages.error(request, f"Nothing was paid: {what} had been set aside. Pay it below.")
    else:
        messages.error(request, f"Do not pay yet: {what} went to a supervisor. {outcome.why}")
    return redirect(request.get_full_path())


def paying(request: SignedIn) -> dict[str, Action]:
    """For `console/cage/payouts.html`."""
    staff = request.user

    def ask(item: int, reference: str) -> Question | None:
        found = withdrawals.find(item)
        review = ", whose play is under review" if under_review(found.player) else ""
        text = f"Pay {withdrawals.describe(found)}{review}?"
        return None if found.ended_at else Question(text, "Pay it", claims_on(found.player))

    def pay(item: int, reference: str) -> HttpResponse:
        again = withdrawals.find(item).status == Withdrawal.Status.PAID
        paid = withdrawals.pay(staff, item, reference)
        if again:
            messages.success(request, "This had already gone through. It was not made twice.")
        return show_outcome(request, cashier.outcome(paid))

    def cancel(item: int) -> str:
        return f"You cancelled {withdrawals.describe(withdrawals.cancel(staff, item))}."

    cancelling = {"unpay": Action(ItemForm, cancel)} if withdrawals.may_cancel(staff) else {}
    return {"payout": Action(PayoutForm, pay, confirm=ask), **cancelling}


def deciding(supervisor: User) -> Action:
    def ask(item: int, approve: bool, reason: str) -> Question | None:
        found = withdrawals.find(item)
        if not approve or found.status != Withdrawal.Status.WAITING:
            return None
        withdrawals.add_causes(found)
        left = format_money(accounts.balance(accounts.wallet(found.player_id)))
        aside = f"{found.asked_by} asked. {found.why} The wallet holds {left} besides."
        text = f"Approve {withdrawals.describe(found)}?"
        return Question(text, "Approve", f"{aside} {claims_on(found.player)}")

    def decide(item: int, approve: bool, reason: str) -> str:
        decided = withdrawals.decide(supervisor, item, approve, reason)
        if supervisor != (decided.approved_by if approve else decided.ended_by):
            raise withdrawals.already_decided(decided)
        return f"You {'approved' if approve else 'rejected'} {withdrawals.describe(decided)}."

    return Action(DecisionForm, decide, confirm=ask)


def holding(supervisor: User, player: User) -> dict[str, Action]:
    def place(reason: str) -> str:
        hold = holds.place(supervisor, player, reason)
        if (hold.placed_by, hold.reason) != (supervisor, reason):
            first = f"{hold.placed_by} had already held the funds of {player}: “{hold.reason}”."
            raise Refusal("already_decided", first)
        return f"You held the funds of {player}."

    shown = 0

    def ask(reason: str) -> Question | None:
        nonlocal shown
        if not (shown := unchecked.total(holds.on(player))):
            return None
        text = f"Has the bank confirmed all {format_money(shown)} deposited for {player}?"
        aside = "Lifting the hold vouches for these deposits by card or bank, and frees the money."
        return Question(text, "Lift the hold", aside)

    def lift(reason: str) -> str:
        if not holds.lift(supervisor, player, reason, shown):
            raise Refusal("already_decided", f"Somebody had already lifted the hold on {player}.")
        return f"You lifted the hold on {player}."

    return {"hold": Action(HoldForm, place), "unhold": Action(HoldForm, lift, confirm=ask)}


def claims_on(player: User) -> str:
    owed = sum(adjustments.pending(player).filter(amount__lt=0).values_list("amount", flat=True))
    claims = [f"Adjustments of {format_signed(owed)} are pending."] if owed else []
    if debt := debts.owed_by(player):
        claims.append(f"They owe the house {format_money(debt)}.")
    return " ".join([*claims, under_review(player)]).strip()


def under_review(player: User) -> str:
    """For whoever is about to pay them. Empty for a player whom no open case names."""
    if cases := ", ".join(map(str, tables().cases_of(player))):
        return f"Their play is under review (case {cases}). Ask a supervisor, and do not tell them."
    return ""


class Payouts(Listing):
    slug, heading, roles = "withdrawals", "Payouts set aside", CASHIERS | READERS
    dated_by, search_help_text = "asked_at", "Number, player, member of staff, amount or time"
    people, numbers = ("player", "asked_by", "approved_by", "ended_by"), ("pk",)
    amounts, texts = ("amount",), ("reason", "reference", "status", "method")
    list_filter = (
        one_of("status", {status: status.capitalize() for status in Withdrawal.Status.values}),
        only("player", "player"),
    )
    list_display = (
        Column("Number", "pk", "pk"),
        Time("Time", "asked_at"),
        Column("Player", "player", link=to("admin:player", "player_id")),
        Money("Amount", "amount", "amount"),
        Column("Method", lambda row: row.method.capitalize(), "method"),
        Column("Status", lambda row: row.status.capitalize(), "status"),
        Column("Held up by", lambda row: ", ".join(row.causes)),
        Column("Asked by", "asked_by", "asked_by__username"),
        Column("Approved by", "approved_by", "approved_by__username"),
        Column("Ended by", "ended_by", "ended_by__username"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        return withdrawals.every()

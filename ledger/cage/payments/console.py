"""The console's forms for deposits and withdrawals, a receipt's page, and their lists."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ...books.accounts import CAGE
from ...core.money import format_money
from ...core.refusals import Caution, in_words
from ...core.roles import CASHIERS, READERS, SUPERVISORS, Role
from ...models import Account, Entry, Method, User, Withdrawal
from ...web.access import SignedIn, allow
from ...web.columns import Column, Money, Time, Who
from ...web.forms import Action, ItemForm, KeyedForm, Question, form_for
from ...web.listing import Listing, Term, one_of, only, to
from . import cashier, receipts, withdrawals
from .api import Cancellation, Payment, Payout

_REPEATED = "This had already gone through. It was not made twice."
PaymentForm = form_for(Payment, KeyedForm)
PayoutForm = form_for(Payout, ItemForm)


def _show_outcome(request: SignedIn, outcome: Entry | Withdrawal) -> HttpResponse:
    """Go to the receipt, or tell the cashier not to pay."""
    if isinstance(outcome, Entry):
        return redirect("admin:receipt", outcome.sequence)
    what = withdrawals.describe(outcome)
    if outcome.status == Withdrawal.Status.READY:
        messages.error(request, f"Nothing was paid: {what} had been set aside. Pay it below.")
    else:
        messages.error(request, f"Do not pay yet: {what} went to a supervisor. {outcome.why}")
    return redirect(request.get_full_path())


def _question(text: str, button: str, cautions: list[Caution]) -> Question:
    """An open case goes in the text, so that one which opens meanwhile is asked about again."""
    if any(caution.code == withdrawals.UNDER_REVIEW for caution in cautions):
        text += ", whose play is under review"
    return Question(f"{text}?", button, in_words(cautions))


def at_the_desk(request: SignedIn, player: Any) -> dict[str, Action]:
    """The deposit and withdrawal forms on a player's page."""
    staff = request.user

    def make(pay: Any, **sent: Any) -> HttpResponse:
        again = cashier.made_with(staff, sent["key"])
        made = pay(staff, player, **sent)
        if again and isinstance(made, Entry):
            messages.success(request, _REPEATED)
        return _show_outcome(request, made)

    def ask(amount: int, key: str, **_: Any) -> Question | None:
        warned = withdrawals.cautions(player, amount)
        if not warned or amount > player.balance or cashier.made_with(staff, key):
            return None
        return _question(f"Pay {format_money(amount)} to {player}", "Pay it all the same", warned)

    return {
        "deposit": Action(PaymentForm, partial(make, cashier.deposit)),
        "withdraw": Action(PaymentForm, partial(make, cashier.withdraw), confirm=ask),
    }


def paying(request: SignedIn) -> dict[str, Action]:
    """The form that pays a withdrawal that was set aside, in `console/cage/payouts.html`."""
    staff = request.user

    def ask(item: int, reference: str) -> Question | None:
        found = withdrawals.find(item)
        text = f"Pay {withdrawals.describe(found)}"
        warned = withdrawals.cautions_for(found)
        return None if found.ended_at else _question(text, "Pay it", warned)

    def pay(item: int, reference: str) -> HttpResponse:
        again = withdrawals.find(item).status == Withdrawal.Status.PAID
        paid = withdrawals.pay(staff, item, reference)
        if again:
            messages.success(request, _REPEATED)
        return _show_outcome(request, receipts.outcome(paid))

    return {"payout": Action(PayoutForm, pay, confirm=ask)}


def putting_back(staff: User) -> dict[str, Action]:
    """A cashier cancels a withdrawal, if the policy allows it, and a supervisor rejects one."""
    cancels = Role.CASHIER in staff.roles
    end = withdrawals.cancel if cancels else partial(withdrawals.decide, approve=False)

    def ask(item: int, reason: str) -> Question | None:
        found = withdrawals.find(item)
        approved = f"{found.approved_by} approved it. " if found.approved_by else ""
        aside = f"{approved}The money goes back to the wallet, and nothing is paid."
        text = f"Put back {withdrawals.describe(found)}?"
        return None if found.ended_at else Question(text, "Put it back", aside)

    def put_back(item: int, reason: str) -> str:
        done = end(staff, item, reason=reason)
        if done.ended_by != staff:
            raise withdrawals.already_decided(done)
        return f"You put back {withdrawals.describe(done)}."

    may = staff.roles & (CASHIERS | SUPERVISORS) and withdrawals.may_cancel(staff)
    return {"unpay": Action(form_for(Cancellation, ItemForm), put_back, confirm=ask)} if may else {}


@allow(CASHIERS | READERS)
def receipt(request: SignedIn, number: int) -> HttpResponse:
    entry = get_object_or_404(receipts.every(), sequence=number)
    wallet = entry.transfer.entries.exclude(pk=entry.pk).get()
    context = {"entry": entry, "wallet": wallet, "reference": receipts.reference(entry)}
    return render(request, "console/cage/receipt.html", context)


class Payouts(Listing):
    model = Withdrawal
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
        Who("Asked by", "asked_by"),
        Who("Approved by", "approved_by"),
        Who("Ended by", "ended_by"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        return withdrawals.every()


class Receipts(Listing):
    model = Entry
    slug, heading, roles, dated_by = "receipts", "Receipts", CASHIERS | READERS, "at"
    search_help_text = "Receipt number, player, cashier, amount, reference or time"
    people, numbers = ("transfer__player", "transfer__actor"), ("sequence",)
    amounts, texts = ("amount",), ("transfer__kind", "transfer__reason", "payment_reference")
    ordering = ("-at", "-sequence")
    list_filter = (
        one_of("transfer__kind", {"deposit": "Deposit", "withdrawal": "Withdrawal"}),
        one_of("method", {way: way.capitalize() for way in Method.values}),
        only("shift", "shift"),
        only("player", "transfer__player"),
    )
    list_display = (
        Column("Receipt", receipts.reference, "sequence", link=to("admin:receipt", "sequence")),
        Time("Time", "at"),
        Column("Kind", lambda entry: entry.transfer.get_kind_display()),
        Column("Player", "transfer.player"),
        Money("Amount", "transfer.amount", "transfer__amount"),
        Column("Cashier", "transfer.actor"),
        Column("Note", "transfer.reason"),
        Column("Method", lambda entry: entry.method.capitalize()),
        Column("Reference", "payment_reference"),
        Column("Shift", "shift"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        """Filter by the account's id too, so that the database uses the index that sorts them."""
        return receipts.every().filter(account=Account.objects.get(name=CAGE))

    def matches(self, term: Term) -> Iterator[Q]:
        # Excluding play saves a scan of every transfer.
        outside_play = Q() if term.span or term.number else Q(transfer__round_id=None)
        yield from (outside_play & each for each in super().matches(term))
        if found := re.fullmatch(r"([0-9]{1,15})/[0-9-]+", term.text):
            numbered = receipts.every().filter(sequence=found[1])
            yield Q(pk__in=[each.pk for each in numbered if receipts.reference(each) == term.text])

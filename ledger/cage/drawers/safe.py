"""Fills and drops: cash between a drawer and the safe, which one person asks and another sees."""

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from ... import books
from ...books import accounts
from ...controls import approvals, oversight
from ...core.money import format_money
from ...core.roles import CASHIERS, SUPERVISORS
from ...models import CashMovement, User
from . import shifts


def movements() -> QuerySet[CashMovement]:
    return CashMovement.objects.select_related("shift", "asked_by", "decided_by")


class MovementApproval(approvals.Approval[CashMovement]):
    name, label = "movement", "Fill or drop"
    deciders = CASHIERS | SUPERVISORS
    verb, verb_done = "confirm", "confirmed"

    def describe(self) -> str:
        movement = self.request
        way = "to" if movement.kind == CashMovement.Kind.FILL else "from"
        amount = format_money(movement.amount)
        return f"the {movement.kind} of {amount} {way} the drawer of {movement.asked_by}"

    def details(self) -> list[str]:
        return ["Confirm only what you have seen counted."]

    def url(self) -> str:
        return reverse("admin:cage-shift", args=[self.request.shift_id])

    @property
    def log_subject(self) -> str:
        return f"shift:{self.request.shift_id}"

    def log_action(self, step: str) -> str:
        return f"{self.verb if step == 'approve' else step}_{self.request.kind}"

    def log_facts(self) -> dict[str, int]:
        return {"amount": self.request.amount}

    def asker_may_reject(self) -> bool:
        """A changed float has already happened, so its cashier cannot take it back."""
        return not self.request.in_float

    def lock(self) -> None:
        accounts.lock_cage()

    def on_rejected(self) -> None:
        if (movement := self.request).in_float:
            denied = f"{movement.decided_by} did not confirm {self.describe()} between shifts."
            oversight.alert("cash", self.log_subject, f"{denied} {movement.note}")


@transaction.atomic
def ask(cashier: User, kind: str, amount: int, key: str, note: str = "") -> CashMovement:
    """A drop is never held to what the drawer should hold, since a refusal would tell."""
    accounts.lock_cage()
    key = books.caller_key(cashier.pk, key)
    content, earlier = {"kind": kind, "amount": amount, "note": note}, movements().filter(key=key)
    if first := books.first_request(earlier, approvals.describe_status, **content):
        return first
    shift = shifts.current_or_new(cashier)
    return approvals.ask(CashMovement(key=key, asked_by=cashier, shift=shift, **content))

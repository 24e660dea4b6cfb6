"""Fills and drops: cash between a drawer and the safe, which one person asks and another sees."""

from django.db import transaction
from django.db.models import QuerySet

from ... import books
from ...books import accounts
from ...controls import oversight, persons
from ...core import clock
from ...core.money import format_money
from ...core.refusals import Missing, Refusal
from ...models import CashMovement, User
from . import shifts

Status = CashMovement.Status


def movements() -> QuerySet[CashMovement]:
    return CashMovement.objects.select_related("shift", "asked_by", "decided_by")


def pending() -> QuerySet[CashMovement]:
    return movements().filter(status=Status.PENDING)


def describe(movement: CashMovement) -> str:
    way = "to" if movement.kind == CashMovement.Kind.FILL else "from"
    amount = format_money(movement.amount)
    return f"the {movement.kind} of {amount} {way} the drawer of {movement.asked_by}"


@transaction.atomic
def ask(cashier: User, kind: str, amount: int, key: str, note: str = "") -> CashMovement:
    """A drop is never held to what the drawer should hold, since a refusal would tell."""
    accounts.lock_cage()
    key = books.caller_key(cashier.pk, key)
    if first := movements().filter(key=key).first():
        if (first.kind, first.amount, first.note) != (kind, amount, note):
            went = f"An earlier request went through: {describe(first)} is {first.status}."
            raise Refusal("key_reused", f"{went} This one differs, and was not made.")
        return first
    movement = shifts.current_or_new(cashier).movements.create(
        key=key, kind=kind, amount=amount, note=note, asked_by=cashier, asked_at=clock.now()
    )
    _log(cashier, "ask", movement, note)
    return movement


@transaction.atomic
def decide(witness: User, movement_id: int, approve: bool, reason: str = "") -> CashMovement:
    """Its cashier may withdraw it. Deciding the same way twice does nothing more."""
    accounts.lock_cage()
    movement = movements().filter(pk=movement_id).first()
    if movement is None:
        raise Missing("fill or drop")
    status = Status.CONFIRMED if approve else Status.REJECTED
    if movement.status == status:
        return movement
    if movement.status != Status.PENDING:
        raise already_decided(movement)
    movement.status, movement.decided_by, movement.decided_at = status, witness, clock.now()
    if approve or movement.in_float:
        persons.require_different(
            [movement.asked_by_id],
            witness,
            f"movement:{movement.pk}",
            describe(movement) if approve else f"the rejection of {describe(movement)}",
            at=movement.decided_at,
            refusal=f"A second person must confirm your {movement.kind}.",
        )
    movement.save()
    _log(witness, "confirm" if approve else "reject", movement, reason)
    if movement.in_float and not approve:
        denied = f"{witness} did not confirm {describe(movement)} between shifts."
        oversight.alert("cash", f"shift:{movement.shift_id}", f"{denied} {movement.note}")
    return movement


def already_decided(movement: CashMovement) -> Refusal:
    done = f"{describe(movement)} is already {movement.status}, by {movement.decided_by}"
    return Refusal("already_decided", f"Nothing was done: {done}.")


def _log(actor: User, verb: str, movement: CashMovement, reason: str) -> None:
    subject, after = f"shift:{movement.shift_id}", {"amount": movement.amount}
    oversight.log(actor, f"{verb}_{movement.kind}", subject, reason, after=after)

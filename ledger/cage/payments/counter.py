"""The one way by which money crosses the counter."""

from ... import books
from ...books import Posting, accounts
from ...controls import oversight
from ...core.refusals import Refusal
from ...models import Method, Reconciliation, Transfer, User
from ..drawers import shifts
from . import cash_alerts, unchecked


def posting(cashier: User, player: User, kind: str, amount: int, key: str, reason: str) -> Posting:
    ends = accounts.CAGE, accounts.wallet(player.pk)
    source, destination = ends if kind == Transfer.Kind.DEPOSIT else ends[::-1]
    return Posting(key, kind, source, destination, amount, player.pk, cashier.pk, reason)


def make(
    cashier: User, player: User, payment: Posting, method: str, reference: str, *funding: Posting
) -> int:
    """Post it in the cashier's shift, and give its transfer. The caller holds the cage's lock."""
    if payment.kind == Transfer.Kind.WITHDRAWAL:
        _require_reconciled()
    transfer_id = record(cashier, player, payment, method, reference, *funding)
    if payment.kind == Transfer.Kind.DEPOSIT:
        unchecked.hold_if_needed(cashier, player, method)
    return transfer_id


def _require_reconciled() -> None:
    """A restored wallet may hold money that has been paid out since the backup."""
    if Reconciliation.objects.filter(operator=None, confirmed_at=None).exists():
        raise Refusal(
            "not_reconciled",
            "Do not pay. The house was restored from a backup, and a supervisor must first enter"
            " the receipts that were lost, under Backups.",
        )


def record(
    cashier: User, player: User, payment: Posting, method: str, reference: str, *funding: Posting
) -> int:
    """The same, for a payment that has been made whether or not it would now be allowed."""
    wallet, shift = accounts.wallet(player.pk), shifts.current_or_new(cashier)
    posted = books.post([*funding, payment])
    transfer_id, balance = posted.transfer_ids[-1], posted.balances[wallet]
    shift.payments.create(transfer_id=transfer_id, method=method, reference=reference)
    change = payment.amount if payment.destination == wallet else -payment.amount
    after = {"balance": balance, "transfer": transfer_id, "method": method, "shift": shift.pk}
    before = {"balance": balance - change}
    oversight.log(cashier, payment.kind, wallet, payment.reason, before, after)
    if method == Method.CASH:
        cash_alerts.cash(player, payment.kind)
    return transfer_id

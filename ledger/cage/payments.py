"""The one way by which money crosses the counter."""

from .. import books, oversight
from ..books import Posting, accounts
from ..models import Method, Transfer, User
from . import shifts, watch


def posting(cashier: User, player: User, kind: str, amount: int, key: str, reason: str) -> Posting:
    ends = accounts.CAGE, accounts.wallet(player.pk)
    source, destination = ends if kind == Transfer.Kind.DEPOSIT else ends[::-1]
    return Posting(key, kind, source, destination, amount, player.pk, cashier.pk, reason)


def make(
    cashier: User, player: User, payment: Posting, method: str, reference: str, *funding: Posting
) -> int:
    """Post it in the cashier's shift, and give its transfer. The caller holds the cage's lock."""
    wallet, shift = accounts.wallet(player.pk), shifts.current_or_new(cashier)
    posted = books.post([*funding, payment])
    transfer_id, balance = posted.transfer_ids[-1], posted.balances[wallet]
    shift.payments.create(transfer_id=transfer_id, method=method, reference=reference)
    change = payment.amount if payment.destination == wallet else -payment.amount
    after = {"balance": balance, "transfer": transfer_id, "method": method, "shift": shift.pk}
    before = {"balance": balance - change}
    oversight.log(cashier, payment.kind, wallet, payment.reason, before, after)
    if method == Method.CASH:
        watch.cash(player, payment.kind)
    return transfer_id

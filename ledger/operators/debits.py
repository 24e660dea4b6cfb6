"""The debit for a buy-in: `intend`, then `ask`, then `accept` or `give_up`.

A debit ends only if it is still pending, under its row's lock. So when a request, its retry and a
worker race, only one of them decides, and the debit is seated or rolled back but never both.
"""

from datetime import timedelta
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Q

from .. import books
from ..books import Posting, accounts
from ..core import clock
from ..core.languages import mark, say
from ..core.money import show_money
from ..core.refusals import Forbidden, Refusal
from ..models import Transfer, User, WalletCall
from . import wallet

Status, Type = WalletCall.Status, WalletCall.Type

# Longer than the wallet's answer and the wait for a table's lock.
ABANDONED_AFTER = timedelta(seconds=12)


def unknown() -> Refusal:
    return wallet.Unavailable(
        mark("No chips were bought, and anything taken for them will go back.")
    )


def intend(player: User, buy_in: Posting) -> WalletCall:
    """Record the debit, or return the one that this key began. The caller locks the wallet."""
    earlier = WalletCall.objects.filter(key=buy_in.key).select_related("player")
    # One query, so that it cannot miss a debit that is being rolled back.
    unfinished = Q(status__in=(Status.PENDING, Status.ACCEPTED)) | Q(
        rollback__status=Status.PENDING
    )
    content = {"table_id": buy_in.table_id, "amount": buy_in.amount}
    if debit := books.first_request(earlier.filter(unfinished), _describe, **content):
        if debit.status == Status.ROLLED_BACK:
            raise unknown()
        return debit
    about = {"key": buy_in.key, "table_id": buy_in.table_id}
    due_at = clock.now() + ABANDONED_AFTER
    return WalletCall.objects.open(Type.DEBIT, player, buy_in.amount, due_at=due_at, **about)


def _describe(debit: WalletCall) -> str:
    if debit.status == Status.ROLLED_BACK:  # It did not go through, and is still being undone.
        raise unknown()
    return say("a buy-in of {amount}", amount=show_money(debit.amount))


def ask(debit: WalletCall) -> wallet.Answer:
    """Send the debit, and raise a refusal unless the wallet accepts it."""
    answer = wallet.call(debit.operator_id, debit.body)
    if answer.accepted:
        return answer
    if not answer.refusal:
        give_up(debit, answer.trouble)
        raise unknown()
    with transaction.atomic():
        if (locked := lock(debit)).status == Status.PENDING:
            locked.settle(Status.REFUSED, trouble=answer.refusal)
    if locked.status != Status.REFUSED:  # It was refused because its rollback arrived first.
        raise unknown()
    amount = show_money(debit.amount)
    raise {
        "insufficient_funds": Refusal(
            answer.refusal, say("Your wallet does not cover {amount}.", amount=amount)
        ),
        "limit_reached": Refusal(
            answer.refusal, say("A limit on your wallet rules out {amount}.", amount=amount)
        ),
        "player_barred": Forbidden(answer.refusal, say("Your wallet does not allow you to play.")),
    }[answer.refusal]


def accept(debit: WalletCall, answer: wallet.Answer) -> Posting:
    """Mark the debit accepted. Post the result in the same transaction, before the seat's chips."""
    if (locked := lock(debit)).status != Status.PENDING:
        raise unknown()
    locked.settle(Status.ACCEPTED, reference=answer.reference)
    return posting(locked)


@transaction.atomic
def give_up(debit: WalletCall, why: str) -> WalletCall:
    """Roll the debit back unless it has already ended, and return its current row."""
    if (locked := lock(debit)).status == Status.PENDING:
        locked.settle(Status.ROLLED_BACK, trouble=why)
        uid = rollback_id(locked.uid)
        WalletCall.objects.open(
            Type.ROLLBACK, locked.player, locked.amount, uid=uid, reverses=locked
        )
    return locked


def rollback_id(debit_id: UUID) -> UUID:
    """Derived from the debit's id, so that even a restore cannot roll one debit back twice."""
    return uuid5(debit_id, "rollback")


def give_up_all(why: str) -> None:
    for debit in WalletCall.objects.pending().exclude(key=""):
        give_up(debit, why)


def lock(call: WalletCall) -> WalletCall:
    return WalletCall.objects.select_for_update(no_key=True).get(pk=call.pk)


def posting(call: WalletCall) -> Posting:
    """The transfer that an accepted debit or credit is booked as."""
    ends = accounts.operator(call.operator_id), accounts.wallet(call.player_id)
    source, destination = ends if call.type == Type.DEBIT else ends[::-1]
    route = Transfer.Kind(call.type), source, destination
    return Posting(call.transfer_key, *route, call.amount, call.player_id, table_id=call.table_id)

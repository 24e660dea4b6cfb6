"""The cage: where money enters and leaves the house."""

import textwrap
from datetime import datetime
from typing import Any, NamedTuple, cast

from django.conf import settings
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils.crypto import salted_hmac

from ... import books
from ...books import accounts, house
from ...controls import oversight, persons
from ...controls.restrictions import Activity, require_allowed, require_no_operator
from ...core import clock
from ...core.money import format_money, like_dollars
from ...core.refusals import Refusal
from ...models import Entry, LogLine, Method, Restore, Transfer, User, Withdrawal, name_key
from ...users import limits, users
from ..corrections.posting import post_computed
from . import cash_alerts, counter, withdrawals
from . import causes as approval

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class _Order(NamedTuple):
    """All that a repeat must have in common with the first request."""

    kind: str
    player_id: int
    amount: int
    reason: str
    method: str
    reference: str


def open_account(cashier: User, name: str, key: str = "") -> tuple[User, str]:
    """A new player, and a password that they must change when they first sign in.

    The same name and key again give the same answer, since the first may have been lost.
    """
    password = _password_for(cashier, name, key) if key else users.temporary_password()
    keyed = {"key": key} if key else {}
    try:
        with transaction.atomic():
            player = users.create_player(name, password, must_change_password=True)
            after = {"name": player.username, **keyed}
            oversight.log(cashier, "open_account", f"user:{player.pk}", after=after)
            if settings.CASINO_PLAY_CHIPS:
                give_starting_chips(player)
    except Refusal:
        for player in User.objects.filter(folded_name=name_key(name)) if key else ():
            opened = LogLine.objects.filter(subject=f"user:{player.pk}", action="open_account")
            if any(line.after.get("key") == key for line in opened.filter(actor=cashier)):
                return player, password
        raise
    return player, password


def give_starting_chips(player: User) -> None:
    """Where the chips are play chips. They are booked in the name of the house's first manager."""
    managers = User.objects.filter(is_superuser=True).order_by("pk")
    if house.has_play_chips() and (manager := managers.first()):
        amount = settings.CASINO_STARTING_CHIPS or like_dollars(5_000)
        post_computed(manager, player, amount, "Starting chips", f"starting-chips:{player.pk}")


def _password_for(cashier: User, name: str, key: str) -> str:
    """Made from the request and the house's secret, so that it need not be stored."""
    request = f"{cashier.pk} {key} {name_key(name)}"
    digest = salted_hmac("first password", request, algorithm="sha256").digest()
    letters = "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:12])
    return "-".join(textwrap.wrap(letters, 4))


def deposit(
    cashier: User,
    player: User,
    amount: int,
    key: str,
    reason: str = "",
    method: str = Method.CASH,
    reference: str = "",
) -> Entry:
    order = _Order(Transfer.Kind.DEPOSIT, player.pk, amount, reason, method, reference)
    with transaction.atomic():
        if first := _begin(cashier, player, key, order):
            return cast(Entry, first)
        limits.check_deposit(player, amount, clock.now())
        return _pass(cashier, player, key, order)


def withdraw(
    cashier: User,
    player: User,
    amount: int,
    key: str,
    reason: str = "",
    method: str = Method.CASH,
    reference: str = "",
) -> Entry | Withdrawal:
    """Gives its receipt, unless the policy has it set aside. A hold or a debt refuses it."""
    order = _Order(Transfer.Kind.WITHDRAWAL, player.pk, amount, reason, method, reference)
    with transaction.atomic():
        if first := _begin(cashier, player, key, order):
            return first
        require_allowed(player, Activity.WITHDRAW, for_staff=True)
        if causes := approval.for_new(player, amount, cashier):
            terms = {name: value for name, value in order._asdict().items() if name != "kind"}
            wanted = Withdrawal(key=books.caller_key(cashier.pk, key), asked_by=cashier, **terms)
            return withdrawals.set_aside(wanted, causes)
        paid = _pass(cashier, player, key, order)
        cash_alerts.in_and_out(player)
        return paid


def outcome(withdrawal: Withdrawal) -> Entry | Withdrawal:
    """Its receipt, once it has one."""
    return receipts().get(transfer=withdrawal.transfer_id) if withdrawal.transfer_id else withdrawal


def receipts() -> QuerySet[Entry]:
    """A receipt is an entry of the cage account, whose sequence numbers it without gaps.

    One from before there were shifts is of cash, and has none.
    """
    restores = Restore.objects.filter(at__lte=OuterRef("at")).order_by("-at")
    cage = Entry.objects.filter(account__name=accounts.CAGE).annotate(
        restored_at=Subquery(restores.values("at")[:1]),
        method=Coalesce("transfer__payment__method", Value(Method.CASH.value)),
        payment_reference=Coalesce("transfer__payment__reference", Value("")),
        shift=F("transfer__payment__shift"),
    )
    return cage.select_related("transfer__player", "transfer__actor")


def made_with(cashier: User, key: str) -> Entry | Withdrawal | None:
    """The receipt that this key got, or the withdrawal that it set aside."""
    scoped = books.caller_key(cashier.pk, key)
    paid = receipts().filter(transfer__key=scoped).first()
    return paid or withdrawals.every().filter(key=scoped).first()


def reference(receipt: Any) -> str:
    """What names one of `receipts` for good: its number, and the time of any restore before it.

    A restore from backup takes the numbers back, since a chain has no gaps.
    """
    return f"{receipt.sequence}{series(receipt.restored_at)}"


def series(restored_at: datetime | None) -> str:
    """What follows the number of each receipt after that restore."""
    return f"/{restored_at:%Y%m%d-%H%M%S}" if restored_at else ""


def _begin(cashier: User, player: User, key: str, order: _Order) -> Entry | Withdrawal | None:
    """Take the locks. For a repeat, gives what has become of the first request."""
    house.require_money()
    require_no_operator(player, "its money goes in and out there")
    persons.require_not_own(cashier, [player.pk])
    accounts.lock_wallet(player.pk, along_with=accounts.CAGE)
    key, content = books.caller_key(cashier.pk, key), order._asdict()
    of_transfer = {f"transfer__{name}": content[name] for name in _Order._fields[:4]}
    of_payment = {"method": order.method, "payment_reference": order.reference}
    paid = receipts().filter(transfer__key=key)
    if receipt := books.first_request(paid, _describe_receipt, **of_transfer, **of_payment):
        return receipt
    set_aside = withdrawals.every().filter(key=key).annotate(kind=Value(Transfer.Kind.WITHDRAWAL))
    if not (first := books.first_request(set_aside, withdrawals.describe_status, **content)):
        return None
    if first.ended_at and not first.transfer_id:
        raise withdrawals.already_decided(first)
    return outcome(first)


def _describe_receipt(receipt: Entry) -> str:
    paid, amount = receipt.transfer, format_money(receipt.transfer.amount)
    return f"the {paid.kind} of {amount} for {paid.player}, as receipt {reference(receipt)}"


def _pass(cashier: User, player: User, key: str, order: _Order) -> Entry:
    scoped = books.caller_key(cashier.pk, key)
    posting = counter.posting(cashier, player, order.kind, order.amount, scoped, order.reason)
    made = counter.make(cashier, player, posting, order.method, order.reference)
    return receipts().get(transfer=made)

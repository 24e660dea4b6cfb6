"""The cage: where money enters and leaves the house."""

import textwrap
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.crypto import salted_hmac

from .. import books, oversight
from ..books import Posting, accounts
from ..models import Account, Entry, LogLine, Transfer, User, name_key
from ..money import format_money
from ..people import limits, users
from ..people.belonging import require_own
from ..refusals import Refusal

_RESTORE = "database"
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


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
    except Refusal:
        for player in User.objects.filter(folded_name=name_key(name)) if key else ():
            opened = LogLine.objects.filter(subject=f"user:{player.pk}", action="open_account")
            if any(line.after.get("key") == key for line in opened.filter(actor=cashier)):
                return player, password
        raise
    return player, password


def _password_for(cashier: User, name: str, key: str) -> str:
    """Made from the request and the house's secret, so that it need not be stored."""
    request = f"{cashier.pk} {key} {name_key(name)}"
    digest = salted_hmac("first password", request, algorithm="sha256").digest()
    letters = "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:12])
    return "-".join(textwrap.wrap(letters, 4))


def deposit(cashier: User, player: User, amount: int, key: str, reason: str = "") -> Entry:
    route = accounts.CAGE, accounts.wallet(player.pk)
    return _pass(cashier, player, Transfer.Kind.DEPOSIT, route, amount, key, reason)


def withdraw(cashier: User, player: User, amount: int, key: str, reason: str = "") -> Entry:
    """Open to every player, whatever bars them from play."""
    route = accounts.wallet(player.pk), accounts.CAGE
    return _pass(cashier, player, Transfer.Kind.WITHDRAWAL, route, amount, key, reason)


def receipts() -> QuerySet[Entry]:
    """A receipt is an entry of the cage account, whose sequence numbers it without gaps."""
    restores = LogLine.objects.filter(subject=_RESTORE, at__lte=OuterRef("at")).order_by("-at")
    cage = Entry.objects.filter(account__name=accounts.CAGE)
    dated = cage.annotate(restored_at=Subquery(restores.values("at")[:1]))
    return dated.select_related("transfer__player", "transfer__actor")


def receipt_for(cashier: User, key: str) -> Entry | None:
    return receipts().filter(transfer__key=books.caller_key(cashier.pk, key)).first()


def reference(receipt: Any) -> str:
    """What names one of `receipts` for good: its number, and the time of any restore before it.

    A restore from backup takes the numbers back, since a chain has no gaps.
    """
    series = f"/{receipt.restored_at:%Y%m%d-%H%M%S}" if receipt.restored_at else ""
    return f"{receipt.sequence}{series}"


def start_receipt_series(reason: str, facts: dict[str, int]) -> None:
    """Log a restore from backup."""
    first = Account.objects.get(name=accounts.CAGE).sequence + 1
    oversight.log(None, "restore", _RESTORE, reason, after=facts | {"first_receipt": first})


@transaction.atomic
def _pass(
    cashier: User,
    player: User,
    kind: str,
    route: tuple[str, str],
    amount: int,
    key: str,
    reason: str,
) -> Entry:
    require_own(player, "its money goes in and out there")
    scoped = books.caller_key(cashier.pk, key)
    posting = Posting(scoped, kind, *route, amount, player.pk, cashier.pk, reason)
    wallet = accounts.lock_wallet(player.pk, along_with=accounts.CAGE)
    try:
        transfer_id = books.already_posted(posting)
    except Refusal as refusal:
        if first := receipt_for(cashier, key):
            made = first.transfer
            refusal.message = (
                f"An earlier {made.kind} of {format_money(made.amount)} for {made.player} went"
                f" through, as receipt {reference(first)}. This one differs, and was not made."
            )
        raise
    if transfer_id is None:
        if kind == Transfer.Kind.DEPOSIT:
            limits.check_deposit(player.pk, amount, timezone.now())
        posted = books.post([posting])
        transfer_id = posted.transfer_ids[0]
        after = {"balance": posted.balances[wallet.name], "transfer": transfer_id}
        oversight.log(cashier, kind, wallet.name, reason, {"balance": wallet.balance}, after)
    return receipts().get(transfer_id=transfer_id)

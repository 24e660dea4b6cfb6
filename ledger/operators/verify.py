"""Verifies the stored wallet calls against the ledger."""

import re
from itertools import chain, islice

from django.db.models import Q, QuerySet, Sum

from ..books.chain import BooksFault
from ..core.days import Span
from ..models import Account, Entry, Transfer, WalletCall

_KEY = re.compile("operator:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def verify_calls() -> None:
    """Verify that each player's accepted calls add up to their transfers. Run it in a snapshot."""
    booked = Entry.objects.filter(account__kind=Account.Kind.OPERATOR)
    sides = ("transfer__player", "transfer__kind")
    called = set(_accepted().values_list("player", "type").annotate(total=Sum("amount")))
    moved = set(booked.values_list(*sides).annotate(total=Sum("transfer__amount")))
    for player, kind, _ in sorted(called ^ moved):
        raise _not_accepted(player, kind)
    verify_undelivered()


def verify_calls_in(span: Span) -> None:
    """Verify each call that was made or booked in a span against its transfer."""
    made = _accepted().filter(**span.on("created_at")).values_list("uid", flat=True)
    booked = Entry.objects.filter(account__kind=Account.Kind.OPERATOR, **span.on("at"))
    keys = chain(
        (f"operator:{uid}" for uid in made.iterator()),
        booked.values_list("transfer__key", flat=True).iterator(),
    )
    while batch := list(islice(keys, 500)):
        transfers = Transfer.objects.filter(key__in=batch)
        moved = set(transfers.values_list("key", "player", "kind", "amount"))
        uids = [key.removeprefix("operator:") for key in batch if _KEY.fullmatch(key)]
        calls = _accepted().filter(uid__in=uids).values_list("uid", "player", "type", "amount")
        called = {(f"operator:{uid}", player, kind, amount) for uid, player, kind, amount in calls}
        for _, player, kind, _ in sorted(called ^ moved):
            raise _not_accepted(player, kind)


def _accepted() -> QuerySet[WalletCall]:
    return WalletCall.objects.filter(status=WalletCall.Status.ACCEPTED, reverses=None)


def _not_accepted(player: int | None, kind: str) -> BooksFault:
    return BooksFault(f"user {player}: the {kind}s in the ledger are not those that were accepted")


def verify_undelivered() -> None:
    """Verify that the local wallet of each operator's player equals their pending credits."""
    owed = WalletCall.objects.pending().filter(type=Transfer.Kind.CREDIT)
    wallets = Account.objects.filter(~Q(player__operator=None), kind=Account.Kind.WALLET)
    balances = set(wallets.filter(balance__gt=0).values_list("player", "balance"))
    totals = set(owed.values_list("player").annotate(total=Sum("amount")))
    for player, _ in sorted(balances ^ totals):
        raise BooksFault(f"user {player}: their wallet does not have what is on its way to them")

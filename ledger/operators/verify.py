"""Holds the record of wallet calls to the ledger."""

from django.db.models import Q, Sum

from ..books.chain import BooksFault
from ..models import Account, Entry, Transfer, WalletCall


def verify_calls() -> None:
    """Run it in a snapshot. Each player's accepted calls are their transfers with the operator,
    and their wallet here holds just the credits that are on their way."""
    accepted = WalletCall.objects.filter(status=WalletCall.Status.ACCEPTED, reverses=None)
    booked = Entry.objects.filter(account__kind=Account.Kind.OPERATOR)
    sides = ("transfer__player", "transfer__kind")
    called = set(accepted.values_list("player", "type").annotate(total=Sum("amount")))
    moved = set(booked.values_list(*sides).annotate(total=Sum("transfer__amount")))
    for player, kind, _ in sorted(called ^ moved):
        raise BooksFault(
            f"user {player}: the {kind}s in the ledger are not those that were accepted"
        )
    owed = WalletCall.objects.pending().filter(type=Transfer.Kind.CREDIT)
    wallets = Account.objects.filter(~Q(player__operator=None), kind=Account.Kind.WALLET)
    held = set(wallets.filter(balance__gt=0).values_list("player", "balance"))
    for player, _ in sorted(held ^ set(owed.values_list("player").annotate(total=Sum("amount")))):
        raise BooksFault(f"user {player}: their wallet does not hold what is on its way to them")

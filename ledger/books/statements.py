"""Balances at a past moment, and a player's statement."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from ..core.days import Period
from ..models import Account, Entry
from . import accounts


def last_entry_before(moment: datetime, column: str) -> Subquery:
    """Return a subquery for a query over accounts. It costs one index look-up for each."""
    earlier = Entry.objects.filter(account=OuterRef("pk"), at__lt=moment)
    return Subquery(earlier.order_by("-at", "-sequence").values(column)[:1])


def with_balance_at(found: QuerySet[Account], moment: datetime) -> QuerySet[Any]:
    return found.annotate(balance_then=Coalesce(last_entry_before(moment, "balance_after"), 0))


class Statement(NamedTuple):
    opening: int
    closing: int
    # Oldest first. Their amounts add up to closing less opening.
    entries: QuerySet[Entry]


def statement(player_id: int, period: Period) -> Statement:
    """Return a wallet's statement, bounded by sequence so that new postings cannot affect it."""
    wallet = Account.objects.get(name=accounts.wallet(player_id))

    def place(moment: datetime) -> tuple[int, int]:
        earlier = wallet.entries.filter(at__lt=moment).order_by("-at", "-sequence")
        return earlier.values_list("sequence", "balance_after").first() or (0, 0)

    (first, opening), (last, closing) = place(period.start), place(period.end)
    entries = wallet.entries.filter(sequence__gt=first, sequence__lte=last)
    return Statement(opening, closing, entries.select_related("transfer").order_by("sequence"))

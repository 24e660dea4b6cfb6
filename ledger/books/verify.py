"""Recomputes balances and chains in the live books: all of them, or those of a span of time."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Case, Count, F, Q, QuerySet, When

from ..core.days import Span
from ..core.db.commits import snapshot
from ..models import Account, Entry, Transfer
from .accounts import last_entry_before
from .chain import BooksFault, ChainEntry, Head, utc_text

Heads = defaultdict[str, Head]
CHUNK = 2000


def rows(entries: QuerySet[Entry]) -> Iterator[tuple[ChainEntry, str]]:
    """Stream each entry, with all of the fields that its hash covers, and its stored hash."""
    other = Case(
        When(amount__lt=0, then=F("transfer__destination__name")),
        default=F("transfer__source__name"),
    )
    columns = entries.annotate(other_account=other).values_list(
        "account__name",
        "sequence",
        "amount",
        "balance_after",
        "transfer_id",
        "transfer__key",
        "transfer__kind",
        "other_account",
        "at",
        "transfer__table_id",
        "transfer__round_id",
        "transfer__player_id",
        "transfer__actor_id",
        "transfer__reason",
        "hash",
    )
    for row in columns.iterator(CHUNK):
        yield ChainEntry._make((*row[:8], utc_text(row[8]), *row[9:14])), row[14]


def verify_books() -> int:
    """Return the number of entries checked, or raise `BooksFault` at the first fault."""
    with snapshot():
        heads: Heads = defaultdict(Head)
        for entry, stored_hash in rows(Entry.objects.order_by("account", "sequence")):
            heads[entry.account].advance(entry, stored_hash)
        require_stored(heads)
        _check_both_sides(Transfer.objects.all())
        return sum(head.sequence for head in heads.values())


def heads_at(moment: datetime, accounts: QuerySet[Account]) -> Heads:
    """Return the head of each account's chain at a past moment, using only index look-ups."""
    last = (last_entry_before(moment, name) for name in ("sequence", "balance_after", "hash"))
    found = accounts.values_list("name", *last).iterator(CHUNK)
    return defaultdict(Head, {name: Head(*head) for name, *head in found if head[0]})


def moved_in(span: Span) -> QuerySet[Account]:
    return Account.objects.filter(pk__in=Entry.objects.filter(**span.on("at")).values("account"))


def roll_forward(heads: Heads, span: Span) -> None:
    """Verify the span's entries, and advance `heads` from its start to its end."""
    entries = Entry.objects.filter(**span.on("at"))
    # Track the range of ids here, because the database would scan its whole index to find it.
    first, last = sys.maxsize, 0
    for entry, stored_hash in rows(entries.order_by("at", "sequence")):
        heads[entry.account].advance(entry, stored_hash)
        first, last = min(first, entry.transfer), max(last, entry.transfer)
    if last:
        # Select by id, to include any transfer whose entries are missing.
        _check_both_sides(Transfer.objects.filter(pk__range=(first, last)))


def require_stored(heads: Heads) -> None:
    """Verify each account's stored balance and head against the end of its chain."""
    stored = Account.objects.order_by("id").values_list("name", "balance", "sequence", "head")
    for name, balance, sequence, last_hash in stored.iterator(CHUNK):
        head = heads[name]
        if (sequence, last_hash) != (head.sequence, head.hash):
            raise BooksFault(
                f"account {name}: its chain ends at entry {head.sequence},"
                f" which is not its stored head (entry {sequence})"
            )
        if balance != head.balance:
            raise BooksFault(
                f"account {name}: the stored balance is {balance},"
                f" but its entries make {head.balance}"
            )


def _check_both_sides(transfers: QuerySet[Transfer]) -> None:
    def side(account: str, sign: int) -> Count:
        same = Q(entries__account=F(account), entries__amount=sign * F("amount"))
        return Count("entries", filter=same & Q(entries__at=F("at")))

    counted = transfers.values("id").annotate(
        sides=Count("entries"), out=side("source", -1), into=side("destination", 1)
    )
    if wrong := counted.exclude(sides=2, out=1, into=1).order_by("id").first():
        raise BooksFault(f"transfer {wrong['id']}: its entries are not its two sides")

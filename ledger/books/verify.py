"""Recomputes every balance and chain in the live books."""

from collections import defaultdict

from django.db.models import Count, F, Q

from ..db.snapshot import snapshot
from ..models import Account, Entry, Transfer
from .chain import BooksFault, Head
from .links import CHUNK, rows


def verify_books() -> int:
    """The number of entries checked. Raises `BooksFault` at the first fault."""
    with snapshot():
        heads: dict[str, Head] = defaultdict(Head)
        for row in rows(Entry.objects.order_by("account", "sequence")):
            heads[row.link.account].advance(row.link, row.hash)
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
        _check_both_sides()
        return sum(head.sequence for head in heads.values())


def _check_both_sides() -> None:
    def side(account: str, sign: int) -> Count:
        same = Q(entries__account=F(account), entries__amount=sign * F("amount"))
        return Count("entries", filter=same & Q(entries__at=F("at")))

    counted = Transfer.objects.values("id").annotate(
        sides=Count("entries"), out=side("source", -1), into=side("destination", 1)
    )
    if wrong := counted.exclude(sides=2, out=1, into=1).order_by("id").first():
        raise BooksFault(f"transfer {wrong['id']}: its entries are not its two sides")

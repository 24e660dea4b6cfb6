"""Reads entries out of the books, with all that their hashes cover."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Case, F, QuerySet, When

from ..models import Entry
from .chain import Link, utc_text

CHUNK = 2000


class Row(NamedTuple):
    link: Link
    hash: str
    at: datetime
    player: str | None
    actor: str | None


def rows(entries: QuerySet[Entry]) -> Iterator[Row]:
    """Streams: it holds one chunk at a time."""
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
        "transfer__player__username",
        "transfer__actor__username",
    )
    for row in columns.iterator(CHUNK):
        link = Link._make((*row[:8], utc_text(row[8]), *row[9:14]))
        yield Row(link, row[14], row[8], row[15], row[16])

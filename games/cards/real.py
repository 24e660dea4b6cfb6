"""The real cards that were read in a round."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import F

from ledger.books.chain import utc_text

from ..models import CardRead

_PLAYED = "event", "position", "card", "keeps"


def reads(round_id: int) -> list[Any]:
    """As much of each as play needs."""
    return list(CardRead.objects.filter(round=round_id).order_by("pk").values(*_PLAYED))


def for_records(round_ids: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    """By round: the `by_hand` of its record."""
    found = CardRead.objects.filter(round__in=round_ids).order_by("pk")
    names = {"dealer_name": F("dealer__username"), "approver_name": F("approved_by__username")}
    columns = *_PLAYED, "seat", "source", "at", "dealer", "reason", "approved_by"
    by_round = defaultdict(list)
    for read in found.values("round", *columns, **names):
        round_id, read["at"] = read.pop("round"), utc_text(read["at"])
        by_round[round_id].append({k: v for k, v in read.items() if v not in (None, "")})
    return by_round

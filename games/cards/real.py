"""The real cards that were read in a round."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import F

from ledger.books.chain import utc_text

from ..models import CardRead
from ..rules.engine.cards import Card
from . import vault

_PLAYED = "event", "position", "card", "keeps", "source"


def hide(card: Card, round_id: int, position: int) -> bytes:
    return vault.encrypt(card.encode(), f"card {round_id} {position}", 2)


def unhide(hidden: bytes | memoryview, round_id: int, position: int) -> Card:
    return vault.decrypt(hidden, f"card {round_id} {position}").decode()


def reads(round_id: int) -> list[Any]:
    """Return the fields of each card read that play needs."""
    rows = CardRead.objects.filter(round=round_id).order_by("pk")
    found: list[Any] = list(rows.values("id", "hidden", *_PLAYED))
    for read in found:
        if hidden := read.pop("hidden"):
            read["card"] = unhide(hidden, round_id, read["position"])
    return found


def reveal(round_id: int) -> None:
    """Store the cards in plaintext, as their round ends."""
    opened = [CardRead(id=read["id"], card=read["card"]) for read in reads(round_id)]
    CardRead.objects.exclude(hidden=None).bulk_update(opened, ["card", "hidden"])


def for_records(round_ids: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    """Return the `by_hand` part of each ended round's record, by round id."""
    found = CardRead.objects.filter(round__in=round_ids, hidden=None).order_by("pk")
    names = {"dealer_name": F("dealer__username"), "approver_name": F("approved_by__username")}
    columns = *_PLAYED, "seat", "at", "dealer", "reason", "approved_by"
    by_round = defaultdict(list)
    for read in found.values("round", *columns, **names):
        round_id, read["at"] = read.pop("round"), utc_text(read["at"])
        by_round[round_id].append({k: v for k, v in read.items() if v not in (None, "")})
    return by_round

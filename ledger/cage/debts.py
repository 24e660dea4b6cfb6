"""What a correction could not take from a player, until it is repaid or written off."""

from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from ..models import Adjustment, Debt, WriteOff


def with_sums(at: datetime | None = None) -> QuerySet[Any]:
    """Each debt with its `repaid`, `written_off` and `outstanding`, now or just before a moment.
    `collecting` is the part of the last that an operator's wallet has yet to answer for."""

    def total(rows: QuerySet[Any], which: Q) -> Coalesce:
        own = rows.filter(which, debt=OuterRef("pk")).values("debt")
        summed = Subquery(own.annotate(total=Sum("amount")).values("total"))
        return Coalesce(summed, 0, output_field=BigIntegerField())

    posted = Q(status="posted") & (Q(decided_at__lt=at) if at else Q())
    return Debt.objects.filter(Q(at__lt=at) if at else Q()).annotate(
        repaid=0 - total(Adjustment.objects.all(), posted),
        collecting=0 - total(Adjustment.objects.all(), Q(status="pending")),
        written_off=total(WriteOff.objects.all(), posted),
        outstanding=F("amount") - F("repaid") - F("written_off"),
    )


def outstanding(at: datetime | None = None) -> QuerySet[Any]:
    return with_sums(at).filter(outstanding__gt=0)

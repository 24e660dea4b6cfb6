"""The cash drawers over one gaming day: each shift's count, and the cash from open to close."""

from datetime import datetime
from typing import Any

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from ledger.books.chain import utc_text
from ledger.cage.drawers.shifts import expected, moved
from ledger.core.days import Span
from ledger.models import CashMovement, Method, Shift

from ..totals.counting import Row

# The lines of "Cash rolled forward", in the order in which they are added up.
LINES = {
    "opening": "In the drawers at open",
    "floats": "Floats brought in, less those taken out",
    "deposits": "Cash deposits",
    "withdrawals": "Cash withdrawals",
    "no_drawer": "Paid outside any shift",
    "fills": "Fills from the safe",
    "drops": "Drops to the safe",
    "variances": "Variances posted",
    "closing": "In the drawers at close",
}


def with_ends() -> QuerySet[Any]:
    """Annotate `ended_at`. A shift with a variance ends when that is posted, on the same day."""
    return Shift.objects.annotate(ended_at=Coalesce("transfer__at", "closed_at"))


def unended_at(moment: datetime) -> QuerySet[Any]:
    return with_ends().filter(Q(ended_at=None) | Q(ended_at__gte=moment))


def shifts(span: Span) -> list[Row]:
    """Return the shifts that overlap the span, each with its count if it has been counted."""
    found = unended_at(span.since).filter(opened_at__lt=span.until).order_by("pk")
    return [
        {
            "id": shift.pk,
            "cashier_id": shift.cashier_id,
            "cashier": shift.cashier.username,
            "status": shift.status,
            "opened_at": utc_text(shift.opened_at),
            "counted_at": shift.counted_at and utc_text(shift.counted_at),
            "float": shift.opening_float,
            "expected": shift.expected,
            "counted": shift.final_count,
            "variance": shift.variance,
            "note": shift.note,
            "approved_by": shift.approved_by and shift.approved_by.username,
        }
        for shift in found.select_related("cashier", "approved_by")
    ]


def rolled_forward(span: Span, payments: list[Row]) -> dict[str, int]:
    """Return an amount for each of `LINES`, negative for cash out. `payments` are the day's."""
    cash = [row for row in payments if row["method"] == Method.CASH]
    safe = moved(CashMovement.objects.filter(**span.on("decided_at")))
    lines = {
        "opening": in_drawers(span.since),
        "floats": _floats(span),
        "deposits": sum(row["deposited"] for row in cash),
        "withdrawals": -sum(row["withdrawn"] for row in cash),
        "no_drawer": sum(r["withdrawn"] - r["deposited"] for r in cash if not r["in_shift"]),
        "fills": safe["fill"],
        "drops": -safe["drop"],
        "variances": sum(s.variance for s in with_ends().filter(**span.on("ended_at"))),
    }
    return lines | {"closing": sum(lines.values())}


def in_drawers(moment: datetime) -> int:
    """Total the cash in each cashier's latest shift. A variance counts only once it is posted."""
    opened = Shift.objects.filter(opened_at__lt=moment)
    latest = opened.values("cashier").annotate(last=Max("pk")).values("last")
    waiting = unended_at(moment).filter(counted_at__lt=moment)
    held = sum(_in_drawer(shift, moment) for shift in Shift.objects.filter(pk__in=latest))
    return held - sum(int(shift.variance) for shift in waiting)


def _in_drawer(shift: Shift, moment: datetime) -> int:
    if shift.counted_at and shift.counted_at < moment:
        return shift.final_count or 0
    return expected(shift, moment)


def _floats(span: Span) -> int:
    """Total the opening floats, each less the cash left from that cashier's previous shift."""
    before = Shift.objects.filter(cashier=OuterRef("cashier"), pk__lt=OuterRef("pk"))
    left = Subquery(before.order_by("-pk").values(n=Coalesce("recounted", "counted"))[:1])
    opened = Shift.objects.filter(**span.on("opened_at")).values_list("opening_float", left)
    return sum(opening - (count or 0) for opening, count in opened)

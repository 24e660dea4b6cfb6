"""An operator's feeds, whose cursors never pass a row that commits late.

Ids commit out of order, so a row is given its `place` only after it has committed: by a reader,
under the operator's lock.
"""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from ..core import clock
from ..models import Operator, WalletCall
from . import setup

PAGE = 50
_PLACED_AT_ONCE = 500


def transactions(operator: Operator) -> QuerySet[WalletCall]:
    """A call enters when it is settled. One that fails enters then too, and so comes twice."""
    _place(
        operator, operator.calls.filter(~Q(status=WalletCall.Status.PENDING) | Q(failures__gt=0))
    )
    return operator.calls.all()


def wagers(operator: Operator) -> QuerySet[Any]:
    _place(operator, operator.wagers.all())
    return operator.wagers.all()


def page(rows: QuerySet[Any], after: int) -> tuple[list[Any], int | None]:
    """The rows, and the cursor that follows them if there are any."""
    found = list(rows.filter(place__gt=after).order_by("place")[:PAGE])
    return found, found[-1].place if found else None


def _place(operator: Operator, rows: QuerySet[Any]) -> None:
    waiting = rows.filter(place=None).order_by("pk")
    while waiting.exists():
        with transaction.atomic():
            held, batch = setup.lock(operator), list(waiting.only("operator")[:_PLACED_AT_ONCE])
            # Never behind the time, so that a cursor from before a restore is passed as well.
            last = max(held.last_place, int(clock.now().timestamp() * 1e6))
            for row in batch:
                row.place = last = last + 1
            rows.model.objects.bulk_update(batch, ["place"])
            Operator.objects.filter(pk=held.pk).update(last_place=last)
        if len(batch) < _PLACED_AT_ONCE:
            return

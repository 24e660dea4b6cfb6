"""Buys the chips of automatic top-ups, in a worker. No round waits for one.

Between rounds, a table only notes each shortfall in `Seat.top_up_due`, which the sweep looks for.
"""

from contextlib import suppress

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from ledger.core.refusals import Refusal
from ledger.models import WalletCall

from ...models import Seat, Table
from ..engine.locking import locked
from . import seats


def _due() -> QuerySet[Seat]:
    return Seat.objects.filter(top_up_due__gt=0, left_at=None)


def operators_due() -> list[int | None]:
    """List the operators whose players wait for chips. None stands for the house's own players."""
    return list(_due().values_list("player__operator", flat=True).distinct())


def buy_due(operator_id: int | None) -> None:
    """Several threads may run this at once, so each skips a player whose wallet is being called."""
    debits = WalletCall.objects.pending().filter(player=OuterRef("player")).exclude(key="")
    due = _due().filter(~Exists(debits), player__operator=operator_id).select_related("player")
    for pk in list(due.values_list("pk", flat=True)):
        if (seat := due.filter(pk=pk).first()) and not _is_locked(seat.table_id):
            with suppress(Refusal):  # The table cannot be changed now. The sweep will return.
                _buy(seat)


@transaction.atomic
def _is_locked(table_id: int) -> bool:
    return not Table.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=table_id)


def _buy(seat: Seat) -> None:
    # Every purchase raises `bought_in`, so a repeat has the same key and the next one does not.
    # A request's key cannot contain a space.
    key = f"automatic {seat.pk} {seat.bought_in} {seat.top_up_due}"
    try:
        seats.top_up(seat.table_id, seat.player, seat.top_up_due, key, automatic=True)
    except Refusal as refusal:
        with locked(seat.table_id) as state:
            now = state.find_seat(seat.player_id)
            if now and now.top_up_due and refusal.code != "not_due":
                now.auto_top_up, now.top_up_due, now.top_up_refusal = 0, 0, refusal.code

"""A table whose dealer can no longer deal plays on with none, until a successor is named."""

from django.db.models import QuerySet

from ledger.controls import oversight
from ledger.core.roles import DEALERS
from ledger.models import Alert, User
from ledger.users.staff import holding

from ...models import Table
from ..engine.locking import locked

ALERT = "no_dealer"


def unclosed() -> QuerySet[Table]:
    return Table.objects.exclude(status=Table.Status.CLOSED).order_by("pk")


def can_deal(user_id: int | None) -> bool:
    return user_id is not None and holding(DEALERS).filter(pk=user_id).exists()


def relieve(dealer: User, actor: User | None, successor: User | None, reason: str) -> None:
    """Remove a dealer from their tables, unless they can still deal."""
    if can_deal(dealer.pk):
        return
    for table_id in list(unclosed().filter(dealer=dealer).values_list("pk", flat=True)):
        with locked(table_id) as state:
            table = state.table
            if table.dealer_id != dealer.pk:
                continue
            table.dealer = successor
            change = {"dealer": dealer.username}, {"dealer": successor and successor.username}
            oversight.log(actor, "relieve_dealer", f"table:{table_id}", reason, *change)
            if successor is None:
                _ask_for_successor(table, f"{dealer} can no longer deal. ")


def review() -> None:
    """Run periodically, to find tables that a crash or a race left without a working dealer."""
    unable = unclosed().exclude(dealer__in=holding(DEALERS).values("pk"))
    unable = unable.exclude(dealer=None, host__isnull=False)  # A private table needs none.
    for table in unable.select_related("dealer"):
        if table.dealer:
            relieve(table.dealer, None, None, "They can no longer deal.")
        else:
            _ask_for_successor(table)
    waiting = Alert.objects.filter(kind=ALERT, resolved_at=None)
    for alert in waiting.exclude(table_id__in=unable.values("pk")):
        oversight.withdraw_alert(ALERT, alert.subject, "The table has a dealer, or has closed.")


def _ask_for_successor(table: Table, why: str = "") -> None:
    message = f"{why}{table.name} has no dealer, and its rounds are booked to nobody."
    oversight.alert(ALERT, f"table:{table.pk}", message, table_id=table.pk)

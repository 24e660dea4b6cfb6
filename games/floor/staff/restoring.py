"""Makes a database that was restored from a backup fit to serve.

Whatever was issued after the backup is out in the world and no longer here: cards, versions, ids
and receipts. None of it may come round again.
"""

from datetime import datetime, timedelta

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from ledger import oversight
from ledger.books import accounts
from ledger.books.chain import utc_text
from ledger.cage import cashier
from ledger.models import Entry, LogLine, Operator
from ledger.operators import debits

from ...cards import decks
from ...models import Seat, Table
from ..table import lifecycle, rounds
from ..table.locking import locked
from . import voids


@transaction.atomic
def finish_restore(reason: str) -> dict[str, int]:
    """Gives what it did, as logged. Run it before any server starts."""
    reason, now = oversight.need_reason(reason), timezone.now()
    backed_up = _last_written(now)
    leap = _leap(backed_up, now)
    _lift_ids(leap)
    _tell_of_lost_calls(backed_up)
    # Or the first to take a table's lock would time a player out, and settle the round.
    Table.objects.update(due_at=None)
    done = {"rounds_voided": 0, "decks_sealed": 0, "numbers_lifted_by": leap}
    for table_id in Table.objects.order_by("pk").values_list("pk", flat=True):
        with locked(table_id) as state:
            table = state.table
            table.version += leap
            live, waiting_deck = state.live_round, table.commitment and not state.live_round
            if waiting_deck:
                rounds.retire_deck(state)
            table.deck_number += leap
            if live:
                voids.void_unasked(state, live, reason)  # Which seals the next deck.
                done["rounds_voided"] += 1
            elif waiting_deck:
                decks.seal_next(state.table, state.rules, state.now)
            done["decks_sealed"] += bool(table.commitment)
            for seat in state.seats:
                # They may have left, or excluded themselves, and must not be anted for.
                seat.out_since, seat.seconds_out = None, 0
                lifecycle.sit_out(state, seat, Seat.Out.RESTORED)
                seat.cut = ""
    cashier.start_receipt_series(reason, done)
    return done


def _tell_of_lost_calls(backed_up: datetime) -> None:
    """The wallets remember what the house has forgotten, such as a cash-out of a restored seat."""
    debits.give_up_all("the house was restored from a backup")
    for operator in Operator.objects.all():
        message = (
            f"The house was restored, and has lost any calls that it made to the wallet of"
            f" {operator} after {utc_text(backed_up)}. Ask for their record, and adjust each player"
            " by their lost debits less their lost credits. Until then a seat may be paid twice."
        )
        oversight.alert("restore", accounts.operator(operator.pk), message)


def _last_written(now: datetime) -> datetime:
    lasts = [model.objects.aggregate(at=Max("at"))["at"] for model in (Entry, LogLine)]
    return max(filter(None, lasts), default=now)


def _leap(since: datetime, now: datetime) -> int:
    """One for each millisecond since the backup, which is more than can have been issued in it.

    So a second restore of the same backup also clears all that followed the first.
    """
    return max(now - since, timedelta(seconds=1)) // timedelta(milliseconds=1)


def _lift_ids(leap: int) -> None:
    models = [m for app in ("ledger", "games") for m in apps.get_app_config(app).get_models()]
    with connection.cursor() as cursor:
        for table in (model._meta.db_table for model in models):
            if connection.vendor == "postgresql":
                lift = "SELECT setval(s, nextval(s) + %s) FROM pg_get_serial_sequence(%s, 'id') s"
            else:
                cursor.execute(
                    "INSERT INTO sqlite_sequence SELECT %s, 0"
                    " WHERE %s NOT IN (SELECT name FROM sqlite_sequence)",
                    [table, table],
                )
                lift = "UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s"
            cursor.execute(lift, [leap, table])

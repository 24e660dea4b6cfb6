"""Prepares a database that was restored from a backup to be served again.

Cards, table versions, ids and receipts that were issued after the backup have been seen outside,
but are not in this database. None of them may be issued again.
"""

from datetime import datetime, timedelta

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Max

from ledger.controls import oversight
from ledger.core import clock
from ledger.core.db import schema
from ledger.models import Entry, WalletCall
from ledger.operators import delivery
from ledger.restores import detection, reconciliations

from ..cards import decks
from ..models import Seat, Table
from ..tables.engine import lifecycle, rounds
from ..tables.engine.locking import locked
from ..tables.staff import voids


@transaction.atomic
def finish_restore(reason: str) -> dict[str, int]:
    """Return a summary, which is also logged. Running servers resume once this commits."""
    reason, now = oversight.need_reason(reason), clock.now()
    # The backup is later than both times. The second is None if no server ever ran.
    moments = Entry.objects.aggregate(at=Max("at"))["at"], detection.last_served()
    known = [moment for moment in moments if moment] or [now]
    leap = _leap(min(known), now)
    _lift_ids(leap)
    delivery.roll_back_buy_ins("the house was restored from a backup")
    last_call = WalletCall.objects.aggregate(pk=Max("pk", default=0))["pk"]
    # Some sessions have ended since the backup, by signing out or a change of password.
    Session.objects.all().delete()
    # Otherwise taking a table's lock would time a player out and settle the round.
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
                # The void also commits to the next deck.
                request = live.void_requests.create(reason=reason, asked_at=state.now)
                voids.void_alone(state, request, None)
                done["rounds_voided"] += 1
            elif waiting_deck:
                decks.commit_next(state.table, state.rules, state.now)
            done["decks_sealed"] += bool(table.commitment)
            for seat in state.seats:
                # The player may have left or excluded themselves since, so no ante may be taken.
                seat.out_since, seat.seconds_out = None, 0
                lifecycle.sit_out(state, seat, Seat.Out.RESTORED)
                seat.cut = ""
                # An operator may have been paid for this seat since, so it is reconciled as well.
                seat.leaving = seat.leaving or bool(seat.player.operator_id)
    reconciliations.begin(max(known), WalletCall.objects.filter(pk__gt=last_call))
    reconciliations.record_restore(reason, done)
    detection.accept()
    transaction.on_commit(detection.note_counter)
    return done


def _leap(since: datetime, now: datetime) -> int:
    """Return how far to advance ids: one per millisecond, which is more than were ever issued.

    A second restore of the same backup therefore also skips the ids issued after the first.
    """
    return max(now - since, timedelta(seconds=1)) // timedelta(milliseconds=1)


def _lift_ids(leap: int) -> None:
    last = schema.last_ids()
    ours = [table for table in last if table.startswith(("ledger_", "games_"))]
    schema.set_last_ids({table: last[table] + leap for table in ours})

"""Makes a database that was restored from a backup fit to serve.

Whatever was issued after the backup is out in the world and no longer here: cards, versions, ids
and receipts. None of it may come round again.
"""

from datetime import datetime, timedelta

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Max

from ledger.controls import oversight
from ledger.core import clock
from ledger.core.db import sequences
from ledger.models import Entry, WalletCall
from ledger.operators import debits
from ledger.restores import detection, reconciliations

from ..cards import decks
from ..models import Seat, Table
from ..tables.engine import lifecycle, rounds
from ..tables.engine.locking import locked
from ..tables.staff import voids


@transaction.atomic
def finish_restore(reason: str) -> dict[str, int]:
    """Gives what it did, as logged. Servers that are running take up their work again."""
    reason, now = oversight.need_reason(reason), clock.now()
    # The backup was taken after both. An entry's time serves for a house that no server has run.
    moments = Entry.objects.aggregate(at=Max("at"))["at"], detection.last_served()
    known = [moment for moment in moments if moment] or [now]
    leap = _leap(min(known), now)
    _lift_ids(leap)
    debits.give_up_all("the house was restored from a backup")
    last_call = WalletCall.objects.aggregate(pk=Max("pk", default=0))["pk"]
    # Some of them have ended since, by signing out or by a change of password.
    Session.objects.all().delete()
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
                # The void also commits to the next deck.
                request = live.void_requests.create(reason=reason, asked_at=state.now)
                voids.void_alone(state, request, None)
                done["rounds_voided"] += 1
            elif waiting_deck:
                decks.seal_next(state.table, state.rules, state.now)
            done["decks_sealed"] += bool(table.commitment)
            for seat in state.seats:
                # They may have left, or excluded themselves, and must not be anted for.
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
    """One for each millisecond since the backup, which is more than can have been issued in it.

    So a second restore of the same backup also clears all that followed the first.
    """
    return max(now - since, timedelta(seconds=1)) // timedelta(milliseconds=1)


def _lift_ids(leap: int) -> None:
    last = sequences.last_ids()
    ours = [table for table in last if table.startswith(("ledger_", "games_"))]
    sequences.set_last_ids({table: last[table] + leap for table in ours})

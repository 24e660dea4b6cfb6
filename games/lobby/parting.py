"""Parts players who have just been kept apart. `table/admission.py` then keeps them so."""

from collections.abc import Collection
from typing import NamedTuple

from ledger.models import User

from ..models import Seat, Table
from ..tables.engine import waiting
from ..tables.engine.locking import locked
from ..tables.players import seats


class Parted(NamedTuple):
    player: User
    table: Table


def part(players: Collection[User]) -> list[Parted]:
    """At each table the first to have sat stays. The others leave once their round has ended, and
    lose any place in line. Call it after the commit: taking each table's lock then waits for any
    seat that was being taken meanwhile."""
    by_id, parted = {player.pk: player for player in players}, []
    seated = Seat.objects.filter(player__in=players, left_at=None)
    for table_id in sorted(set(seated.values_list("table", flat=True))):
        with locked(table_id) as state:
            here = [seat for seat in state.seats if seat.player_id in by_id and not seat.leaving]
            going = sorted(here, key=lambda seat: (seat.joined_at, seat.pk))[1:]
            for seat in going:
                seat.leaving = True
            for player_id in by_id if here else ():
                waiting.drop(state.table, player_id)
        for seat in going:
            seats.leave(table_id, by_id[seat.player_id])  # Which passes an unanswered ante.
            parted.append(Parted(by_id[seat.player_id], state.table))
    return parted

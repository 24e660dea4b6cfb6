"""`Table.waiting`: who is in line for a seat, in order. It is null while nobody is.

It is a column of the table, so the table's lock decides who gets a seat and a move needs no extra
query. Each place has the `player`, their `name`, and `until` when a seat is reserved for them.
"""

from datetime import datetime, timedelta
from typing import Any

from ledger.books.chain import utc_text
from ledger.core.languages import say
from ledger.core.refusals import Refusal

from ...models import Table
from .state import TableState

RESERVATION = timedelta(seconds=45)
# This is longer than an operator's wallet may take to answer a debit.
TIME_TO_PAY = timedelta(seconds=15)


def review(state: TableState) -> None:
    """Drop those who have sat or missed their turn, and reserve each free seat for the next."""
    table, now = state.table, utc_text(state.now)
    can_sit = not (table.held or table.closing)
    line = [
        place
        for place in table.waiting or ()
        if place["player"] not in state.stacks and not (can_sit and (place["until"] or "~") <= now)
    ]
    free = table.capacity - len(state.seats) if can_sit else 0
    for ahead, place in enumerate(line):
        until = place["until"] or utc_text(state.now + RESERVATION)
        place["until"] = until if ahead < free else None
    table.waiting = line or None


def reservation_ends(table: Table) -> list[datetime]:
    return [datetime.fromisoformat(p["until"]) for p in table.waiting or () if p["until"]]


def place_of(table: Table, player_id: int) -> dict[str, Any] | None:
    return next((place for place in table.waiting or () if place["player"] == player_id), None)


def all_places() -> list[tuple[int, int]]:
    """Return (table id, player id) for every place on every table's list."""
    lines = Table.objects.filter(waiting__isnull=False).values_list("pk", "waiting")
    return [(table_id, place["player"]) for table_id, line in lines for place in line or ()]


def drop(table: Table, player_id: int) -> None:
    table.waiting = [place for place in table.waiting or () if place["player"] != player_id] or None


def free_seats(table: Table, taken: int) -> int:
    """Count the seats that a player who is not in line could take."""
    return max(table.capacity - taken - len(table.waiting or ()), 0)


def claim_seat(state: TableState, player_id: int) -> None:
    """Refuse a seat that is reserved for another player. Extend the player's own reservation,
    once, so that it lasts while their wallet answers."""
    place = place_of(state.table, player_id)
    if place and place["until"]:
        if not place.get("paying"):
            place.update(paying=True, until=max(place["until"], utc_text(state.now + TIME_TO_PAY)))
    elif state.table.waiting and not free_seats(state.table, len(state.seats)):
        raise Refusal("table_full", say("The free seat is held for the first in line."))


def as_seen(table: Table) -> list[dict[str, Any]]:
    return [{"name": place["name"], "until": place["until"]} for place in table.waiting or ()]

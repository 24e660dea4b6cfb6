"""A table as loaded at one moment, and the changes made to it since."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import models
from django.utils import timezone

from ledger import sql
from ledger.books import Posting
from ledger.models import User
from ledger.refusals import Missing, Refusal

from ..models import Round, Seat, Table
from ..rules.engine.felt import Event
from ..rules.engine.game import Game
from ..rules.engine.play import Play

Row = TypeVar("Row", bound=models.Model)

_TABLE, _ROUND, _SEAT = sql.Columns(Table, "t"), sql.Columns(Round, "r"), sql.Columns(Seat, "s")
_DEALER = sql.Columns(User, "d", "username")
_STANDING = "is_active", "suspended", "break_until", "excluded_until"
_PLAYER = sql.Columns(User, "p", "username", "is_practice", *_STANDING)
_LOAD_TABLE = (
    f"SELECT {_TABLE}, {_DEALER}, {_ROUND} FROM games_table t"
    " LEFT JOIN ledger_user d ON d.id = t.dealer_id LEFT JOIN games_round r ON r.id = t.round_id"
    " WHERE t.id = %s"
)
_LOAD_SEATS = (
    f"SELECT {_SEAT}, {_PLAYER}, a.balance FROM games_seat s"
    " JOIN ledger_user p ON p.id = s.player_id JOIN ledger_account a ON a.id = s.account_id"
    " WHERE s.table_id = %s AND s.left_at IS NULL ORDER BY s.number"
)
_LOAD_STEPS = (
    'SELECT prompt, move, "by", events FROM games_step WHERE round_id = %s ORDER BY number'
)


class Played(NamedTuple):
    """A `Step`, as much of it as play needs."""

    prompt: int | None
    move: dict[str, Any] | None
    by: str
    events: list[Event]


def load_steps(round_id: int) -> list[Played]:
    rows = sql.run(_LOAD_STEPS, [round_id])
    # Parsed as one document, since most of the cost of a short one is in starting.
    texts = ",".join([f"[{move or 'null'},{events}]" for _, move, _, events in rows])
    return [
        Played(row[0], move, row[2], list(map(tuple, events)))
        for row, (move, events) in zip(rows, json.loads(f"[{texts}]"), strict=True)
    ]


def _load_table(table_id: int) -> Table:
    for row in map(list, sql.run(_LOAD_TABLE, [table_id])):
        table, dealer = _TABLE.take(row), _DEALER.take(row)
        if table.dealer_id:
            table.dealer = dealer
        if table.round_id:
            table.round = _ROUND.take(row)
        return table
    raise Missing("table")


class TableState:
    def __init__(self, table_id: int) -> None:
        self.now: datetime = timezone.now()
        self._before: list[tuple[models.Model, dict[str, Any]]] = []
        self.table = self.track(_load_table(table_id))
        self.round: Round | None = self.table.round and self.track(self.table.round)
        self.seats: list[Seat] = []
        # By player id, counting the postings that wait.
        self.stacks: dict[int, int] = {}
        for row in map(list, sql.run(_LOAD_SEATS, [table_id])):
            seat = _SEAT.take(row)
            seat.player = _PLAYER.take(row)
            (self.stacks[seat.player_id],) = row
            self.seats.append(self.track(seat))
        self.steps = load_steps(self.round.pk) if self.round else []
        self.play: Play | None = None
        # Posted together at the end, so that a transaction takes its account locks only once.
        self.postings: list[Posting] = []
        # New rows, written at the end along with the changes to tracked ones.
        self.writes: list[sql.Statement] = []

    @cached_property
    def rules(self) -> Game:
        """Under the table's present terms, which a round in play may not share."""
        return self.table.rules

    @cached_property
    def round_rules(self) -> Game:
        if self.round is None or self.round.terms == self.table.terms:
            return self.rules
        return self.round.rules

    @property
    def live_round(self) -> Round | None:
        return self.round if self.round and self.round.status == Round.Status.LIVE else None

    @property
    def events(self) -> list[Event]:
        return [event for step in self.steps for event in step.events]

    def in_round(self, seat: Seat) -> bool:
        live = self.live_round
        return live is not None and live.seat_of(seat.player_id) is not None

    def find_seat(self, player_id: int) -> Seat | None:
        return next((seat for seat in self.seats if seat.player_id == player_id), None)

    def seat_of(self, player_id: int) -> Seat:
        seat = self.find_seat(player_id)
        if seat is None:
            raise Refusal("not_seated", "You have no seat at this table.")
        return seat

    def require(self, *statuses: str) -> None:
        if self.table.status not in statuses:
            status = self.table.get_status_display().lower()
            raise Refusal(f"table_{self.table.status}", f"The table is {status}.")

    def track(self, row: Row) -> Row:
        """Changes to this row's fields will be saved. Replace a JSON value; never edit it."""
        self._before.append((row, vars(row).copy()))
        return row

    def changes(self) -> Iterator[tuple[models.Model, list[str]]]:
        for row, before in self._before:
            now = vars(row)
            if now == before:
                continue
            if names := [name for name, value in before.items() if now[name] != value]:
                yield row, names

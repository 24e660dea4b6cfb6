"""A table as loaded at one moment, and the changes made to it since."""

import pickle
from collections.abc import Hashable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from django.db import models
from django.utils.functional import cached_property

from ledger.books import Posting
from ledger.core import clock
from ledger.core.languages import mark, say
from ledger.core.refusals import Refusal

from ...models import Round, Seat, Table
from ...rules.engine.felt import Event
from ...rules.engine.game import Game
from ...rules.engine.play import Play
from ...rules.registry import Unloadable
from .loading import load_table
from .steps import Played, after_rewinds

Row = TypeVar("Row", bound=models.Model)
_STATUSES: dict[str, str] = {
    Table.Status.NEW: mark("The table is not open yet."),
    Table.Status.OPEN: mark("The table is open."),
    Table.Status.PAUSED: mark("The table is paused."),
    Table.Status.CLOSED: mark("The table is closed."),
}


@cache
def _json_fields(model: type[models.Model]) -> list[str]:
    return [field.name for field in model._meta.fields if isinstance(field, models.JSONField)]


class TableState:
    def __init__(self, table_id: int, *, lock: bool = False) -> None:
        table, self.stored_steps, self.key_missing, seats = load_table(table_id, lock=lock)
        self.steps = after_rewinds(self.stored_steps)
        # After any wait for the lock.
        self.now: datetime = clock.now()
        self._before: list[tuple[models.Model, dict[str, Any]]] = []
        self.table = self.track(table)
        self.round: Round | None = table.round and self.track(table.round)
        self.seats = [self.track(seat) for seat, _ in seats]
        # By player id, counting the postings that wait.
        self.stacks = {seat.player_id: chips for seat, chips in seats}
        # Of those seated as it was loaded, who may have left by the time that their round is saved.
        self.operators = {seat.player_id: seat.player.operator_id for seat, _ in seats}
        self.play: Play | None = None
        # Posted together at the end, so that a transaction takes its account locks only once.
        self.postings: list[Posting] = []
        # The last of `steps`, which have yet to be written.
        self.new_steps: list[Played] = []
        # What has been put into words for this round's views.
        self.worded: dict[Hashable, Any] = {}

    def carry_on(self) -> None:
        """Makes a state that was saved the start of another transaction."""
        self.now, self._before = clock.now(), []
        for row in filter(None, (self.table, self.round, *self.seats)):
            self.track(row)
        self.stored_steps, self.new_steps, self.postings = (
            self.stored_steps + self.new_steps,
            [],
            [],
        )

    @cached_property
    def rules(self) -> Game:
        """Under the table's present terms, which a round in play may not share."""
        return self.table.rules

    @cached_property
    def round_rules(self) -> Game:
        table, shown = self.table, self.round
        if shown is None or (shown.game, shown.terms) == (table.game, table.terms):
            return self.rules
        return shown.rules

    @property
    def live_round(self) -> Round | None:
        return self.round if self.round and self.round.status == Round.Status.LIVE else None

    @property
    def events(self) -> list[Event]:
        return [event for step in self.steps for event in step.events]

    def in_round(self, seat: Seat) -> bool:
        live = self.live_round
        return live is not None and live.seat_of(seat.player_id) is not None

    def has_passed(self, seat: Seat) -> bool:
        """They are named in the round, but declined its opening bet and have no part in it."""
        number = self.live_round and self.live_round.seat_of(seat.player_id)
        own = [public for public, _ in self.events if public.get("seat") == number]
        return [(e["kind"], e.get("clock")) for e in own] == [("ask", "bet"), ("move", None)]

    def find_seat(self, player_id: int) -> Seat | None:
        return next((seat for seat in self.seats if seat.player_id == player_id), None)

    def seat_of(self, player_id: int) -> Seat:
        seat = self.find_seat(player_id)
        if seat is None:
            raise Refusal("not_seated", say("You have no seat at this table."))
        return seat

    def require(self, *statuses: str) -> None:
        if self.table.status not in statuses:
            raise Refusal(f"table_{self.table.status}", say(_STATUSES[self.table.status]))

    def require_rules(self) -> None:
        if isinstance(self.rules, Unloadable):
            why = say("The table is out of play: {cause}.", cause=self.rules.cause)
            raise Refusal("table_fault", why)

    def track(self, row: Row) -> Row:
        """Changes to this row's fields will be saved, even those made inside a JSON value."""
        before = vars(row).copy()
        for name in _json_fields(type(row)):
            if before[name] is not None:
                # A deep copy. `copy.deepcopy` is too slow for every move.
                before[name] = pickle.loads(pickle.dumps(before[name]))
        self._before.append((row, before))
        return row

    def changes(self) -> Iterator[tuple[models.Model, list[str]]]:
        """Each tracked row that has changed, with the names of the fields that have."""
        for row, before in self._before:
            now = vars(row)
            if now == before:
                continue
            if names := [name for name, value in before.items() if now[name] != value]:
                yield row, names

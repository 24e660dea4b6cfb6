"""A table as loaded at one moment, and the changes made to it since."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import models
from django.utils import timezone

from ledger.books import Posting
from ledger.refusals import Missing, Refusal

from ..models import Round, Seat, Step, Table
from ..rules.engine.felt import Event
from ..rules.engine.game import Game
from ..rules.engine.play import Play

Row = TypeVar("Row", bound=models.Model)


class Played(NamedTuple):
    """A `Step`, as much of it as play needs."""

    prompt: int | None
    move: dict[str, Any] | None
    by: str
    events: list[Event]


def load_steps(round_id: int) -> list[Played]:
    rows = Step.objects.filter(round=round_id).order_by("number").values_list(*Played._fields)
    return [Played(*row[:3], [(public, private) for public, private in row[3]]) for row in rows]


class TableState:
    def __init__(self, table_id: int) -> None:
        self.now: datetime = timezone.now()
        self._before: list[tuple[models.Model, dict[str, Any]]] = []
        table = Table.objects.select_related("dealer", "round").filter(pk=table_id).first()
        if table is None:
            raise Missing("table")
        self.table = self.track(table)
        self.round: Round | None = table.round and self.track(table.round)
        seats = table.seats.filter(left_at=None).select_related("player", "account")
        self.seats = [self.track(seat) for seat in seats.order_by("number")]
        # By player id, counting the postings that wait.
        self.stacks = {seat.player_id: seat.account.balance for seat in self.seats}
        self.steps = load_steps(self.round.pk) if self.round else []
        self.play: Play | None = None
        # Posted together at the end, so that a transaction takes its account locks only once.
        self.postings: list[Posting] = []
        # Set by a change that is not in a tracked row.
        self.touched = False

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
            if names := [name for name, value in before.items() if now[name] != value]:
                yield row, names

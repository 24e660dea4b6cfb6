"""Answers what the ledger asks of the tables."""

from collections.abc import Collection

from ledger.models import User
from ledger.money import format_money
from ledger.tables import Tables

from ..models import Table
from ..rules.registry import GAMES
from .players import seats


class Floor(Tables):
    def names(self, table_ids: Collection[int]) -> dict[int, str]:
        return dict(Table.objects.filter(pk__in=table_ids).values_list("pk", "name"))

    def stacks_of(self, player: User) -> dict[int, int]:
        return dict(player.seats.filter(left_at=None).values_list("table", "account__balance"))

    def played_in(self, player: User, round_id: int) -> bool:
        return player.wagers.filter(round=round_id).exists()

    def review(self, player: User) -> None:
        seats.review_everywhere(player)

    def stand_up(self, player: User) -> None:
        seats.leave_everywhere(player)

    def describe_term(self, name: str, value: object) -> tuple[str, str] | None:
        for game in GAMES.values():
            term = game.described_terms().get(name)
            if term and term.takes(value):
                return term.label, term.show(value, format_money)
        return None

"""Finished rounds of hold'em and Omaha as PHH: as one player saw them, or whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, cast

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from ledger.controls import oversight
from ledger.core.days import Period
from ledger.core.money import currency, in_units
from ledger.core.refusals import Missing
from ledger.core.roles import READERS
from ledger.models import User

from ...models import Round, Step
from ...rules.engine.felt import Event
from ...rules.phh.writing import as_text, fields_of
from ...rules.poker.flop import FlopGame
from ...rules.registry import GAMES
from ..engine.steps import Played, after_rewinds, load_steps

_BATCH = 100


def _games() -> list[str]:
    return [key for key, game in GAMES.items() if issubclass(game, FlopGame)]


def has_history(ended: Round) -> bool:
    return ended.status == Round.Status.FINISHED and isinstance(ended.rules, FlopGame)


def select(period: Period, filters: dict[str, Any]) -> QuerySet[Round]:
    """`filters` may have `table`, `game` and `player`, which is a name."""
    lookups = {"table": "table", "game": "game", "player": "wagers__player__username"}
    found = Round.objects.filter(status=Round.Status.FINISHED, game__in=_games())
    found = found.filter(**period.on("ended_at"), **{lookups[n]: v for n, v in filters.items()})
    return found.select_related("table").order_by("ended_at", "pk")


def one_hand(ended: Round, viewer: User) -> str:
    """Supervisors and auditors get every hole card, and their access is logged."""
    if not has_history(ended):
        raise Missing("hand history, which only finished hold'em and Omaha rounds have")
    whole = bool(viewer.roles & READERS)
    if whole:
        oversight.log(viewer, "view_hands", f"round:{ended.pk}")
    return _text(ended, load_steps(ended.pk), None if whole else viewer.pk)


def many_hands(rounds: QuerySet[Round], viewer_id: int | None) -> Iterator[bytes]:
    """Stream a `.phhs` file. With no viewer, it includes every hole card."""
    stream, count = filter(has_history, rounds.iterator(_BATCH)), 0
    while batch := list(islice(stream, _BATCH)):
        steps = defaultdict(list)
        rows = Step.objects.filter(round__in=batch).order_by("number")
        for round_id, events in rows.values_list("round", "events"):
            steps[round_id].append(Played(None, None, "", events))
        for ended in batch:
            count += 1
            yield f"[{count}]\n{_text(ended, after_rewinds(steps[ended.pk]), viewer_id)}\n".encode()
    if not count:
        yield b"# No hands.\n"


def _text(ended: Round, steps: Sequence[Played], viewer_id: int | None) -> str:
    events: list[Event] = [event for step in steps for event in step.events]
    rules = cast(FlopGame, ended.rules)
    at = timezone.localtime(ended.started_at, timezone.get_default_timezone())
    open_seats = ended.stacks if viewer_id is None else [ended.seat_of(viewer_id)]
    fields = fields_of(rules, ended.stacks, ended.button or 0, events, open_seats, in_units)
    names = {seat["seat"]: seat["name"] for seat in ended.seats}
    return as_text(
        fields
        | {
            "players": [names[seat] for seat in fields["seats"]],
            "hand": ended.pk,
            "table": ended.table_id,
            "_table_name": ended.table.name,
            "currency": currency().code,
            "year": at.year,
            "month": at.month,
            "day": at.day,
            "time": at.time().replace(microsecond=0),
            "time_zone": settings.TIME_ZONE,
        }
    )

"""What players and staff are told of a tournament."""

from bisect import bisect_left
from datetime import timedelta
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from ledger.core.languages import say
from ledger.core.models import get_or_missing
from ledger.core.roles import DEALERS, READERS
from ledger.models import User

from ..models import Entrant, Guest, Tournament
from ..rules.registry import stored_game
from ..wording import for_the_reader
from . import prizes, structure

IN, WITHDRAWN = Entrant.Status.IN, Entrant.Status.WITHDRAWN


def every() -> QuerySet[Any]:
    entered = ~Q(entrants__status=WITHDRAWN)
    return Tournament.objects.annotate(
        entries=Count("entrants", filter=entered),
        left=Count("entrants", filter=Q(entrants__status=IN)),
        disqualified=Count("entrants", filter=entered & Q(entrants__is_disqualified=True)),
    )


def open_to(viewer: User) -> QuerySet[Any]:
    """To everybody but its guests and the gaming staff, a private one appears not to exist."""
    if viewer.roles & (DEALERS | READERS):
        return every()
    invited = Guest.objects.filter(player=viewer.pk, tournament__isnull=False)
    return every().filter(Q(host=None) | Q(pk__in=invited.values("tournament")))


def find(viewer: User, tournament_id: int) -> Any:
    return get_or_missing(open_to(viewer).filter(pk=tournament_id), "tournament")


@for_the_reader
def summary(found: Any) -> dict[str, Any]:
    """`found` comes from `every`. Before the start, the prizes are those of the smallest field."""
    is_to_come = found.status == Tournament.Status.REGISTERING
    field = max(found.entries, found.least_entrants if is_to_come else 0)
    stage = structure.stage_at(found.levels, found.elapsed)
    read_at = found.clock_read_at if found.clock_runs else None
    late_left = timedelta(minutes=found.late_minutes) - found.elapsed
    copied = (
        *("id", "name", "game", "status", "buy_in", "fee", "chips", "seats", "starts_at"),
        *("late_minutes", "re_entries", "minutes", "rounds", "repeats", "entries", "left"),
        *("takes_entries", "started_at", "ended_at"),
    )
    return {name: getattr(found, name) for name in copied} | {
        "title": say(found.rules.title),
        "entrants": found.most_entrants,
        "min_entrants": found.least_entrants,
        "private": found.host_id is not None,
        "paused": found.is_paused,
        "cancel_reason": found.cancel_reason,
        "pool": found.buy_in * field,
        "payouts": prizes.amounts(found.buy_in, field, found.shares, found.disqualified),
        "level": stage.number,
        "on_break": stage.is_break,
        "level_ends_at": read_at + stage.left if read_at and stage.left else None,
        "entries_close_at": read_at + late_left if read_at and found.takes_entries else None,
    }


@for_the_reader
def levels(found: Tournament) -> list[dict[str, Any]]:
    def limits(terms: dict[str, int] | None) -> str | None:
        rules = stored_game(found.game, found.terms | (terms or {}))
        return None if terms is None else rules.limits("{:,}".format)

    return [level | {"limits": limits(level["terms"])} for level in found.levels]


def standings(found: Tournament) -> list[dict[str, Any]]:
    """Return every entry, best first. One who is still in has a `rank` by chips, and no `place`."""
    named = {"name": F("player__username"), "table": F("seat__table"), "stack": F("seat__chips")}
    entered = found.entrants.exclude(status=WITHDRAWN).order_by("pk")
    rows: list[Any] = list(
        entered.values("player", "status", "place", "prize", "is_disqualified", **named)
    )
    for row in rows:
        is_in, stack = row.pop("status") == IN, row.pop("stack")
        row["chips"] = (found.chips if stack is None else stack) if is_in else 0
        row["table"] = row["table"] if is_in and not found.ended_at else None
        row["disqualified"] = row.pop("is_disqualified")
    stacks = sorted(-row["chips"] for row in rows if row["place"] is None)
    for row in rows:
        row["rank"] = row["place"] or 1 + bisect_left(stacks, -row["chips"])
    return sorted(rows, key=lambda row: row["rank"])


def detail(found: Any, viewer: User) -> dict[str, Any]:
    rows = standings(found)
    own = next((row for row in rows if row["player"] == viewer.pk), None)
    if own:
        played = sum(row["player"] == viewer.pk for row in rows)
        may = found.takes_entries and own["place"] and played <= found.re_entries
        own = own | {"may_re_enter": bool(may) and not own["disqualified"]}
    return summary(found) | {
        "terms": found.terms,
        "levels": levels(found),
        "standings": rows,
        "you": own,
    }

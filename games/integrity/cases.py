"""Opens a case for a finding, or adds it to an open case. This never restricts a player."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from django.db.models import QuerySet

from ledger.controls import oversight
from ledger.core import clock
from ledger.core.models import get_or_missing
from ledger.core.money import format_money
from ledger.models import Alert, User

from ..models import Case, Round
from .analysis import Finding, Latest, pace

Kind = Case.Kind
_KINDS = {pace.TOO_LONG: Kind.PACE, pace.TOO_REGULAR: Kind.PACE, "large_win": Kind.LARGE_WIN}
_MOST_WINS = 100


def every() -> QuerySet[Case]:
    return Case.objects.select_related("closed_by").prefetch_related("suspects__player")


def still_open() -> QuerySet[Case]:
    return every().filter(status=Case.Status.OPEN)


def find(case_id: int) -> Case:
    return get_or_missing(every().filter(pk=case_id), "case")


def lock(case_id: int) -> Case:
    list(Case.objects.select_for_update(no_key=True).filter(pk=case_id).values("pk"))
    return find(case_id)


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def file(finding: Finding, ended: Round) -> Case:
    """File a finding whose latest round is `ended`. The caller must have advanced `Watch.turn`."""
    kind, now = _KINDS.get(finding.kind, Kind.COLLUSION), clock.now()
    players = User.objects.filter(username__in=finding.players)
    first = Round.objects.filter(pk=finding.first_round).first() or ended
    theirs = still_open().filter(kind=kind, suspects__player__in=players).order_by("pk")
    named = set(finding.players)
    case = max(theirs, key=lambda each: len(named & set(map(str, each.players))), default=None)
    case = case or Case(kind=kind, opened_at=now, first_round=first, last_round=ended)
    found = _with([_restored(each) for each in case.findings], finding)
    case.findings = [each.as_json() for each in found]
    case.summary, case.updated_at = " ".join(each.summary for each in found), now
    case.first_round = min(case.first_round, first, key=_ending)
    case.last_round = max(case.last_round, ended, key=_ending)
    case.save()
    for player in players:
        case.suspects.get_or_create(player=player, defaults={"named_at": now})
    about = {"table_id": ended.table_id, "round_id": ended.pk}
    case.alert = oversight.alert(kind.value, case.subject, case.summary, **about)
    case.save(update_fields=["alert"])
    Alert.objects.filter(pk=case.alert.pk).update(message=case.summary, **about)
    return case


def _ending(ended: Round) -> Any:
    return ended.ended_at, ended.pk


def _restored(stored: dict[str, Any]) -> Finding:
    known = {field.name: stored[field.name] for field in fields(Finding) if field.name in stored}
    return replace(Finding(**known), players=tuple(stored["players"]))


def _with(kept: list[Finding], new: Finding) -> list[Finding]:
    """Add a finding, keeping its strongest version so that honest play cannot hide it."""
    if new.kind == Kind.LARGE_WIN:
        return [_all_wins([*kept, new])]
    same = [old for old in kept if (old.kind, old.players) == (new.kind, new.players)]
    if any((old.weight, old.score) > (new.weight, new.score) for old in same):
        return kept
    latest = Latest()
    latest.update(kept)
    latest.update([new])
    return list(latest)


def _all_wins(found: list[Finding]) -> Finding:
    wins = sorted((win for each in found for win in each.rounds), key=lambda win: -win["net"])
    count, best = sum(each.shared_rounds or 1 for each in found), wins[0]
    won = f"{format_money(best['net'])} in round {best['round']}"
    more = f"has {count} large wins, the largest" if count > 1 else "won"
    summary = f"{best['player']} {more} {won}."
    return replace(found[0], summary=summary, shared_rounds=count, rounds=wins[:_MOST_WINS])

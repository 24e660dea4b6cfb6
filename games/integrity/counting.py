"""Puts a table's ended rounds through the analysis. It reads the database, and writes nothing."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from django.db import InterfaceError, InternalError, OperationalError

from ledger.controls import policy
from ledger.models import User

from ..models import Case, Round, Step, Wager
from ..tables.history import rounds as history
from . import traces
from .analysis import Finding, Latest, add, findings, pace, related, weigh
from .counters import Tabs, pace_key

logger = logging.getLogger(__name__)

DATABASE_AWAY = OperationalError, InterfaceError, InternalError


@dataclass
class Counted:
    tabs: Tabs = field(default_factory=Tabs)
    # Each with the latest round that bears it out.
    findings: list[tuple[Finding, Round]] = field(default_factory=list)
    unreadable: list[Round] = field(default_factory=list)


class _Unreadable(Exception):
    def __init__(self, ended: Round) -> None:
        self.ended = ended


def count(rounds: Sequence[Round]) -> Counted:
    """A round that fails may have left its mark on the sums, so they are made again without it."""
    seated = {player for ended in rounds for player in ended.players.values()}
    people = User.objects.filter(pk__in=seated, is_practice=False).values_list("pk", flat=True)
    watched, unreadable = set(people), list[Round]()
    rounds = [ended for ended in rounds if watched.intersection(ended.players.values())]
    while True:
        try:
            counted = _count([ended for ended in rounds if ended not in unreadable], watched)
            break
        except _Unreadable as failure:
            unreadable.append(failure.ended)
    counted.unreadable = unreadable
    counted.findings += _large_wins(rounds, watched)
    return counted


def _count(rounds: Sequence[Round], watched: set[int]) -> Counted:
    tabs, links = Tabs(), traces.Links()
    of_play, of_pace, last = Latest(), Latest(), dict[object, Round]()
    steps = steps_of([ended.pk for ended in rounds])
    for ended in rounds:
        try:
            ids = {
                seat["name"]: seat["player"] for seat in ended.seats if seat["player"] in watched
            }
            played = _play(ended, ids, tabs, links)
            paced = list(_pace(turns(ended, steps[ended.pk]), ids, tabs))
        except DATABASE_AWAY:
            raise
        except Exception:
            logger.exception("a round could not be read", extra={"round": ended.pk})
            raise _Unreadable(ended) from None
        of_play.update(played)
        of_pace.update(paced)
        last |= {(each.kind, each.players): ended for each in (*played, *paced)}
    return Counted(tabs, [(each, last[each.kind, each.players]) for each in (*of_play, *of_pace)])


def _play(ended: Round, ids: dict[str, int], tabs: Tabs, links: traces.Links) -> list[Finding]:
    if not (ended.button and (evidence := weigh(history.load_record(ended)))):
        return []
    tabs.load(evidence.keys)
    add(tabs.sums, evidence)
    tabs.keep(evidence.keys, ids)
    tabs.load(related(tabs.sums, evidence.keys))
    return findings(tabs.sums, evidence.keys, links, timing=False)


def _pace(made: Iterable[pace.Turn], ids: dict[str, int], tabs: Tabs) -> Iterator[Finding]:
    made = [turn for turn in made if turn.player in ids]
    keys = {turn.player: pace_key(turn.player) for turn in made}
    tabs.load(keys.values())
    for turn in made:
        pace.add(tabs.sums.setdefault(keys[turn.player], {}), turn)
    tabs.keep(keys.values(), ids)
    for name, key in keys.items():
        yield from pace.findings(name, tabs.sums[key])


def steps_of(round_ids: Sequence[int]) -> dict[int, list[Step]]:
    steps = defaultdict(list)
    for step in Step.objects.filter(round__in=round_ids).order_by("round", "number"):
        steps[step.round_id].append(step)
    return steps


def turns(ended: Round, steps: Iterable[Step]) -> Iterator[pace.Turn]:
    """Each move that a player made, timed from when they were asked: against the house, several
    are asked at once."""
    names, asked = {seat["seat"]: seat["name"] for seat in ended.seats}, dict[int, float]()
    for step in steps:
        at = step.at.timestamp()
        if step.move and step.by == Step.By.PLAYER:
            seat = step.move["seat"]
            yield pace.Turn(names[seat], at, max(at - asked[seat], 0) if seat in asked else None)
        asked |= {public["seat"]: at for public, _ in step.events if public["kind"] == "ask"}


def _large_wins(rounds: Sequence[Round], watched: set[int]) -> Iterator[tuple[Finding, Round]]:
    by_id = {ended.pk: ended for ended in rounds}
    wins = Wager.objects.filter(round__in=by_id, net__gte=policy.large_win())
    for win in wins.filter(player__in=watched).select_related("player").order_by("round"):
        name = win.player.username
        won = {"round": win.round_id, "player": name, "net": win.net}
        yield Finding(Case.Kind.LARGE_WIN.value, (name,), 0, "", rounds=[won]), by_id[win.round_id]

"""Runs a table's ended rounds through the analysis. It only reads the database."""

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
from .counters import Counters, pace_key

logger = logging.getLogger(__name__)

DATABASE_AWAY = OperationalError, InterfaceError, InternalError


@dataclass
class Counted:
    counters: Counters = field(default_factory=Counters)
    # Each finding, with the latest round that supports it.
    findings: list[tuple[Finding, Round]] = field(default_factory=list)
    unreadable: list[Round] = field(default_factory=list)


class _Unreadable(Exception):
    def __init__(self, ended: Round) -> None:
        self.ended = ended


def count(rounds: Sequence[Round]) -> Counted:
    """Analyse the rounds. One that fails may corrupt the counters, so start again without it."""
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
    counters, shared = Counters(), traces.SharedTraces()
    of_play, of_pace, last = Latest(), Latest(), dict[object, Round]()
    steps = steps_of([ended.pk for ended in rounds])
    for ended in rounds:
        try:
            ids = {
                seat["name"]: seat["player"] for seat in ended.seats if seat["player"] in watched
            }
            played = _play(ended, ids, counters, shared)
            paced = list(_pace(turns(ended, steps[ended.pk]), ids, counters))
        except DATABASE_AWAY:
            raise
        except Exception:
            logger.exception("a round could not be read", extra={"round": ended.pk})
            raise _Unreadable(ended) from None
        of_play.update(played)
        of_pace.update(paced)
        last |= {(each.kind, each.players): ended for each in (*played, *paced)}
    return Counted(
        counters, [(each, last[each.kind, each.players]) for each in (*of_play, *of_pace)]
    )


def _play(
    ended: Round, ids: dict[str, int], counters: Counters, shared: traces.SharedTraces
) -> list[Finding]:
    if not (ended.button and (evidence := weigh(history.load_record(ended)))):
        return []
    counters.load(evidence.keys)
    add(counters.sums, evidence)
    counters.keep(evidence.keys, ids)
    counters.load(related(counters.sums, evidence.keys))
    return findings(counters.sums, evidence.keys, shared, timing=False)


def _pace(made: Iterable[pace.Turn], ids: dict[str, int], counters: Counters) -> Iterator[Finding]:
    made = [turn for turn in made if turn.player in ids]
    keys = {turn.player: pace_key(turn.player) for turn in made}
    counters.load(keys.values())
    for turn in made:
        pace.add(counters.sums.setdefault(keys[turn.player], {}), turn)
    counters.keep(keys.values(), ids)
    for name, key in keys.items():
        yield from pace.findings(name, counters.sums[key])


def steps_of(round_ids: Sequence[int]) -> dict[int, list[Step]]:
    steps = defaultdict(list)
    for step in Step.objects.filter(round__in=round_ids).order_by("round", "number"):
        steps[step.round_id].append(step)
    return steps


def turns(ended: Round, steps: Iterable[Step]) -> Iterator[pace.Turn]:
    """Yield each player's move, timed from when that player was asked for it."""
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

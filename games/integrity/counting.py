"""Runs ended rounds through the analysis, and stores its counters between runs."""

import logging
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.db import InterfaceError, InternalError, OperationalError
from django.db.models import F, Q

from ledger.controls import policy
from ledger.models import User

from ..models import Case, Round, Step, Tab, Wager, Watch
from ..tables import history
from ..tables.engine.archives import Ended
from . import traces
from .analysis import (
    Evidence,
    Finding,
    Latest,
    add,
    findings,
    key_of,
    pace,
    players_of,
    related,
    weigh,
)

logger = logging.getLogger(__name__)

DATABASE_AWAY = OperationalError, InterfaceError, InternalError
# Starts the key of a player's pace counters, which cover every game.
_PACE = "pace"


class Counters:
    """A cache of the counters, by key, for the analysis to read and change."""

    def __init__(self) -> None:
        self.sums: dict[str, Any] = {}
        self._asked: set[str] = set()
        # The ids of the first and last player of each changed key.
        self._changed: dict[str, tuple[int, int]] = {}

    def load(self, keys: Iterable[str]) -> None:
        if wanted := set(keys) - self._asked:
            self._asked |= wanted
            stored = Tab.objects.filter(key__in=wanted).values_list("key", "counts")
            self.sums |= {key: orjson.loads(zlib.decompress(counts)) for key, counts in stored}

    def keep(self, keys: Iterable[str], ids: dict[str, int]) -> None:
        """Mark counters to be saved. Drop those of unwatched players, who are not in `ids`."""
        for key in keys:
            names = players_of(key.removeprefix(_PACE))
            if ids.keys() >= set(names):
                self._changed[key] = ids[names[0]], ids[names[-1]]
            else:
                del self.sums[key]

    def changed_rows(self) -> list[Tab]:
        def stored(key: str) -> bytes:
            return zlib.compress(orjson.dumps(self.sums[key]), level=1)

        return [
            Tab(key=key, one_id=one, other_id=other, counts=stored(key))
            for key, (one, other) in self._changed.items()
        ]


def interrupt() -> None:
    """Discard any count in progress, and block new ones until this transaction ends."""
    Watch.objects.update(turn=F("turn") + 1)


def forget(players: Collection[User], *, pace: bool) -> None:
    """Delete the players' pace counters, or else their play counters. Call `interrupt` first."""
    theirs = Tab.objects.filter(Q(one__in=players) | Q(other__in=players))
    of_pace = Q(key__startswith=_PACE)
    theirs.filter(of_pace if pace else ~of_pace).delete()


@dataclass
class Counted:
    counters: Counters = field(default_factory=Counters)
    # Each finding, with the latest round that supports it.
    findings: list[tuple[Finding, Round]] = field(default_factory=list)
    unreadable: list[Round] = field(default_factory=list)


# What a round shows: of collusion, if it is poker, and of its players' pace.
_Read = tuple[Evidence | None, list[pace.Turn]]


class _Unreadable(Exception):
    def __init__(self, ended: Round) -> None:
        self.ended = ended


def count(rounds: Sequence[Round]) -> Counted:
    """Analyse the rounds, without writing anything.

    A round that fails while it is counted may corrupt the counters, so the count starts again
    without it.
    """
    seated = {player for ended in rounds for player in ended.players.values()}
    people = User.objects.filter(pk__in=seated, is_practice=False).values_list("pk", flat=True)
    watched, unreadable = set(people), list[Round]()
    rounds = [ended for ended in rounds if watched.intersection(ended.players.values())]
    records, read = history.Records(rounds), dict[Round, _Read]()
    for ended in rounds:
        try:
            with _reading(ended):
                archived = records.open(ended)
                evidence = weigh(records.record(archived)) if ended.button else None
                read[ended] = evidence, list(turns(archived))
        except _Unreadable:
            unreadable.append(ended)
    while True:
        try:
            counted = _count(read, watched)
            break
        except _Unreadable as failure:
            unreadable.append(failure.ended)
            del read[failure.ended]
    counted.unreadable = unreadable
    counted.findings += _large_wins(rounds, watched)
    return counted


@contextmanager
def _reading(ended: Round) -> Iterator[None]:
    try:
        yield
    except DATABASE_AWAY:
        raise
    except Exception:
        logger.exception("a round could not be read", extra={"round": ended.pk})
        raise _Unreadable(ended) from None


def _count(read: dict[Round, _Read], watched: set[int]) -> Counted:
    """The rounds have been weighed already, so one query loads the counters that they change."""
    counters, shared = Counters(), traces.SharedTraces()
    of_play, of_pace, last = Latest(), Latest(), dict[object, Round]()
    paced_keys = [_PACE + key_of(name) for ended in read for name in ended.names.values()]
    counters.load([*paced_keys, *(key for each, _ in read.values() if each for key in each.keys)])
    for ended, (evidence, made) in read.items():
        with _reading(ended):
            ids = {at["name"]: at["player"] for at in ended.seats if at["player"] in watched}
            played = _play(evidence, ids, counters, shared) if evidence else []
            paced = list(_pace(made, ids, counters))
        of_play.update(played)
        of_pace.update(paced)
        last |= {(each.kind, each.players): ended for each in (*played, *paced)}
    return Counted(
        counters, [(each, last[each.kind, each.players]) for each in (*of_play, *of_pace)]
    )


def _play(
    evidence: Evidence, ids: dict[str, int], counters: Counters, shared: traces.SharedTraces
) -> list[Finding]:
    add(counters.sums, evidence)
    counters.keep(evidence.keys, ids)
    counters.load(related(counters.sums, evidence.keys))
    return findings(counters.sums, evidence.keys, shared, timing=False)


def _pace(made: Iterable[pace.Turn], ids: dict[str, int], counters: Counters) -> Iterator[Finding]:
    made = [turn for turn in made if turn.player in ids]
    keys = {turn.player: _PACE + key_of(turn.player) for turn in made}
    for turn in made:
        pace.add(counters.sums.setdefault(keys[turn.player], {}), turn)
    counters.keep(keys.values(), ids)
    for name, key in keys.items():
        yield from pace.findings(name, counters.sums[key])


def turns(archived: Ended) -> Iterator[pace.Turn]:
    """Yield each player's move, timed from when that player was asked for it."""
    names, asked = archived.round.names, dict[int, float]()
    for step in archived.all_steps:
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

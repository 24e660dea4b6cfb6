"""Runs ended rounds through the analysis, and stores its tallies between runs."""

import logging
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import orjson
from django.db import InterfaceError, InternalError, OperationalError
from django.db.models import F, Q

from ledger.controls import policy
from ledger.models import User

from ..models import Case, Round, Step, StoredTally, Table, Wager, Watch
from ..tables import history
from ..tables.engine.archives import Ended
from . import traces
from .analysis import Search
from .analysis.finding import Finding, ShownRound
from .analysis.pace import Pace, Turn
from .analysis.rounds import Played, from_record
from .analysis.tallies import Key, Tally, keys_of

logger = logging.getLogger(__name__)

DATABASE_AWAY = OperationalError, InterfaceError, InternalError
# Starts the stored key of a player's pace, which covers every game.
_PACE = "pace"


def stored_key(names: Key, prefix: str = "") -> str:
    return prefix + orjson.dumps(names).decode()


def interrupt() -> None:
    """Discard any count in progress, and block new ones until this transaction ends."""
    Watch.objects.update(turn=F("turn") + 1)


def forget(players: Collection[User], *, pace: bool) -> None:
    """Delete the players' pace, or else the tallies of their play. Call `interrupt` first."""
    theirs = StoredTally.objects.filter(Q(one__in=players) | Q(other__in=players))
    of_pace = Q(key__startswith=_PACE)
    theirs.filter(of_pace if pace else ~of_pace).delete()


class Counted(NamedTuple):
    tallies: list[StoredTally]
    # Each finding, with the latest round that supports it.
    findings: list[tuple[Finding, Round]]
    unreadable: list[Round]


def count(rounds: Sequence[Round]) -> Counted:
    """Analyse the rounds, without writing anything. Practice players are not watched."""
    seated = {player for ended in rounds for player in ended.players.values()}
    people = User.objects.filter(pk__in=seated, is_practice=False)
    watched = dict(people.values_list("username", "pk"))
    rounds = [ended for ended in rounds if watched.keys() & ended.names.values()]
    records, unreadable = history.Records(rounds), list[Round]()
    read: dict[Round, tuple[Played | None, list[Turn]]] = {}
    tables = Table.objects.filter(pk__in={ended.table_id for ended in rounds})
    tournaments = dict(tables.exclude(tournament=None).values_list("pk", "tournament"))
    for ended in rounds:
        with reading(ended, unreadable):
            archived = records.open(ended)
            about = (
                {"tournament": tournaments[ended.table_id]} if ended.table_id in tournaments else {}
            )
            played = from_record(records.record(archived) | about) if ended.button else None
            read[ended] = played, [turn for turn in turns(archived) if turn.player in watched]
    search, failed = _search(read, watched, unreadable)
    while failed:  # That round may have corrupted the tallies, so start again without it.
        del read[failed]
        search, failed = _search(read, watched, unreadable)
    by_id, found = {ended.pk: ended for ended in rounds}, []
    for each in search.findings(joined=False):
        if watched.keys() >= set(each.players):
            linked = len(each.players) > 1 and bool(traces.shared(each.players))
            last = by_id[search.last_round[each.kind, each.players]]
            found.append((replace(each, linked=linked), last))
    return Counted(list(_rows(search, watched)), [*found, *_large_wins(by_id, watched)], unreadable)


@contextmanager
def reading(ended: Round, unreadable: list[Round]) -> Iterator[None]:
    """Log a fault in reading this round, and go on without it."""
    try:
        yield
    except DATABASE_AWAY:
        raise
    except Exception:
        logger.exception("a round could not be read", extra={"round": ended.pk})
        unreadable.append(ended)


def _search(
    read: dict[Round, tuple[Played | None, list[Turn]]],
    watched: dict[str, int],
    unreadable: list[Round],
) -> tuple[Search, Round | None]:
    """Load what these rounds change in one query, and add them. Stop at one that fails."""
    search = Search()
    keys = {
        stored_key(key): key for played, _ in read.values() if played for key in keys_of(played)
    }
    keys |= {stored_key((name,), _PACE): (name,) for name in watched}
    for key, counts in StoredTally.objects.filter(key__in=keys).values_list("key", "counts"):
        stored = orjson.loads(zlib.decompress(counts))
        if key.startswith(_PACE):
            search.paces[keys[key][0]] = Pace(**stored)
        else:
            search.tallies[keys[key]] = Tally.from_json(stored)
    for ended, (played, made) in read.items():
        with reading(ended, unreadable):
            if played:
                search.add(played)
            search.add_turns(made, ended.pk)
        if ended in unreadable:
            return search, ended
    return search, None


def _rows(search: Search, watched: dict[str, int]) -> Iterator[StoredTally]:
    paces = ((_PACE, (name,), pace) for name, pace in search.paces.items())
    for prefix, names, value in (*paces, *(("", *item) for item in search.tallies.items())):
        if watched.keys() >= set(names):
            yield StoredTally(
                key=stored_key(names, prefix),
                one_id=watched[names[0]],
                other_id=watched[names[-1]],
                counts=zlib.compress(orjson.dumps(value), level=1),
            )


def turns(archived: Ended) -> Iterator[Turn]:
    """Yield each player's move, timed from when that player was asked for it."""
    names, asked = archived.round.names, dict[int, float]()
    for step in archived.all_steps:
        at = step.at.timestamp()
        if step.move and step.by == Step.By.PLAYER:
            seat = step.move["seat"]
            yield Turn(names[seat], at, max(at - asked[seat], 0) if seat in asked else None)
        asked |= {public["seat"]: at for public, _ in step.events if public["kind"] == "ask"}


def _large_wins(
    rounds: dict[int, Round], watched: dict[str, int]
) -> Iterator[tuple[Finding, Round]]:
    wins = Wager.objects.filter(round__in=rounds, net__gte=policy.large_win())
    for win in wins.filter(player__in=watched.values()).select_related("player").order_by("round"):
        name = win.player.username
        won = ShownRound(round=win.round_id, player=name, net=win.net)
        yield Finding(Case.Kind.LARGE_WIN.value, (name,), 0, "", rounds=[won]), rounds[win.round_id]

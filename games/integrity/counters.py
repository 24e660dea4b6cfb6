"""Stores the analysis's counters between runs."""

import zlib
from collections.abc import Collection, Iterable
from typing import Any

import orjson
from django.db.models import F, Q

from ledger.models import User

from ..models import Tab, Watch
from .analysis import key_of, players_of

_PACE = "pace"


class Counters:
    """A cache of the counters, by key, for the analysis to read and change."""

    def __init__(self) -> None:
        self.sums: dict[str, Any] = {}
        self._asked: set[str] = set()
        self._changed: dict[str, Tab] = {}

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
                counts = zlib.compress(orjson.dumps(self.sums[key]), level=1)
                owners = {"one_id": ids[names[0]], "other_id": ids[names[-1]]}
                self._changed[key] = Tab(key=key, counts=counts, **owners)
            else:
                del self.sums[key]

    def save(self) -> None:
        Tab.objects.bulk_create(
            self._changed.values(),
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["counts"],
        )


def pace_key(name: str) -> str:
    """Return the key of a player's pace counters, which cover every game."""
    return _PACE + key_of(name)


def interrupt() -> None:
    """Discard any count in progress, and block new ones until this transaction ends."""
    Watch.objects.update(turn=F("turn") + 1)


def forget(players: Collection[User], *, pace: bool) -> None:
    """Delete the players' pace counters, or else their play counters. Call `interrupt` first."""
    theirs = Tab.objects.filter(Q(one__in=players) | Q(other__in=players))
    of_pace = Q(key__startswith=_PACE)
    theirs.filter(of_pace if pace else ~of_pace).delete()

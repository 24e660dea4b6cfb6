"""What is found. Amounts are in the records' own units."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import count
from typing import Any

from .keys import Json
from .signs import CARD_SHARING


@dataclass(frozen=True)
class Finding:
    kind: str
    # In alphabetical order.
    players: tuple[str, ...]
    # From 0.9 towards 1. It orders findings, and is not the chance of guilt.
    score: float
    summary: str
    # Of the evidence, with any link. A finding needs `explanation.THRESHOLD`.
    weight: float = 0
    # Whether a shared address or device added to that.
    linked: bool = False
    # The spell of play that `flows` covers: its first round, and how many it has.
    first_round: Any = None
    shared_rounds: int = 0
    # `from`, `to` and `amount`, net, the largest first: between the players, and from others.
    flows: list[Json] = field(default_factory=list)
    # `player`, `other`, and for each of `together` and `apart` the `rounds` and the `net`.
    results: list[Json] = field(default_factory=list)
    # `sign`, `player`, `other`, `words`, `weight`, and for each of `together` and `apart` the
    # `spots` and the `hits`. `compared` says in words what `apart` is.
    signs: list[Json] = field(default_factory=list)
    # `round`, `player`, `other`, `sign`, `reason`, `cards`, `pot` and `cost`, the heaviest first.
    rounds: list[Json] = field(default_factory=list)

    def as_json(self) -> Json:
        return {"players": list(self.players)} | {
            name: value for name, value in asdict(self).items() if name != "players"
        }


Relation = Callable[[Finding, Finding], bool]


class Latest:
    """The findings of a long stretch of play. More play may show that a pair is part of a ring, or
    is of another kind, so a later finding takes the place of one that it covers. Those
    of one kind that share a player are joined."""

    def __init__(self) -> None:
        # By serial number. A finding bears only on those that share a player with it.
        self._kept: dict[int, Finding] = {}
        self._of_player: dict[str, set[int]] = defaultdict(set)
        self._serials = count()

    def update(self, found: Iterable[Finding]) -> None:
        new = [each for each in found if not self._matching(_within, each)]
        for each in new:
            self._take(_covers, each)
        for each in new:
            joined = reduce(_joined, self._take(_overlap, each), each)
            self._kept[serial := next(self._serials)] = joined
            for player in joined.players:
                self._of_player[player].add(serial)

    def _matching(self, relation: Relation, new: Finding) -> list[int]:
        near = {serial for player in new.players for serial in self._of_player[player]}
        return [serial for serial in sorted(near) if relation(new, self._kept[serial])]

    def _take(self, relation: Relation, new: Finding) -> list[Finding]:
        taken = {serial: self._kept.pop(serial) for serial in self._matching(relation, new)}
        for serial, old in taken.items():
            for player in old.players:
                self._of_player[player].discard(serial)
        return list(taken.values())

    def __iter__(self) -> Iterator[Finding]:
        kept = self._kept.values()
        return iter(sorted(kept, key=lambda each: (-each.weight, each.players, each.kind)))


def _within(new: Finding, old: Finding) -> bool:
    return new.kind == old.kind and len(new.players) > 1 and set(new.players) < set(old.players)


def _covers(new: Finding, old: Finding) -> bool:
    ours, theirs = set(new.players), set(old.players)
    if new.kind == old.kind:
        return theirs <= ours or (new.kind == CARD_SHARING and len(ours) == 1 and ours < theirs)
    return len(theirs) > 1 and theirs <= ours


def _overlap(new: Finding, old: Finding) -> bool:
    several = min(len(new.players), len(old.players)) > 1
    return several and new.kind == old.kind and not set(new.players).isdisjoint(old.players)


def _joined(new: Finding, old: Finding) -> Finding:
    told = [(each["from"], each["to"]) for each in new.flows]
    return replace(
        new,
        players=tuple(sorted({*new.players, *old.players})),
        score=max(new.score, old.score),
        summary=f"{new.summary} {old.summary}",
        weight=max(new.weight, old.weight),
        linked=new.linked or old.linked,
        flows=new.flows + [each for each in old.flows if (each["from"], each["to"]) not in told],
        results=new.results + old.results,
        signs=new.signs + old.signs,
        rounds=new.rounds + old.rounds,
    )

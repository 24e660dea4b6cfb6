"""Decides from the sums who is to be named, and for what."""

from collections.abc import Container, Iterable, Iterator
from itertools import combinations
from statistics import median_low

from . import pace
from .explanation import THRESHOLD, Suspicion, tell
from .finding import Finding
from .keys import Json, Sums, key_of, players_of
from .runs import share
from .signs import CARD_SHARING, DUMPING, KINDS, SOFT_PLAY, SQUEEZING
from .sums import WARM, luck

# What a shared address or device adds. The play must supply the rest of the threshold.
LINK = 2.5
# The most that is added for signs on both sides.
_MUTUAL = 2.5
# A second kind is named if it fits this nearly as well as the first.
_AS_WELL = 0.75


def findings(
    sums: Sums, keys: Iterable[str], linked: Container[str] = (), *, timing: bool = True
) -> list[Finding]:
    """All that now stands against these keys, so a cheat is found again after each of their
    rounds. `linked` has the keys of pairs who share an address or a device. `timing` includes
    play that is too regular or too long."""
    keys, found, suspicions = sorted(set(keys)), [], []
    for key in sorted({*keys, *related(sums, keys)}):
        names = players_of(key)
        if key not in sums or any(key_of(name) not in sums for name in names):
            continue
        if len(names) == 2 and sums[key]["heat"] >= WARM:
            suspicions += _of_pair(sums, names, key in linked)
        elif len(names) == 1 and key in keys:
            weight = sums[key]["heat"] - luck(sums[key]["rounds"])
            if weight >= THRESHOLD and _sees_all(sums[key]):
                found.append(tell(sums, [Suspicion(CARD_SHARING, names, weight)]))
            if timing:
                found += pace.findings(names[0], sums[key]["pace"])
    for kind in KINDS:
        rings = _rings([each for each in suspicions if each.kind == kind])
        found += [tell(sums, ring) for ring in rings]
    return found


def related(sums: Sums, keys: Iterable[str]) -> set[str]:
    """The further keys that may be of one ring with these: their players' suspected partners."""
    keys, more = set(keys), set()
    for key in keys:
        if len(names := players_of(key)) == 1 and key in sums:
            tables = (*sums[key]["to"].values(), *sums[key]["from"].values())
            partners = {other for table in tables for other in table if table[other] >= WARM}
            more |= {key_of(*two) for two in combinations({*names, *partners}, 2)}
            more |= set(map(key_of, partners))
    return more - keys


def _sees_all(player: Json) -> bool:
    """Whether the whole table's cards explain the player's moves better than a partner's do."""
    to, back = player["to"][CARD_SHARING], player["from"][CARD_SHARING]
    partners = [weight + 2 * max(back.get(name, 0), 0) for name, weight in to.items()]
    return bool(player["heat"] >= max(WARM, 0.8 * max(partners, default=0)))


def _of_pair(sums: Sums, names: tuple[str, ...], linked: bool) -> list[Suspicion]:
    """Each kind leaves some signs of the others, so the one that fits best is named, and another
    only if it fits nearly as well."""
    ways = [names, names[::-1]]
    weights = {(kind, way): _weight(sums, kind, *way) for kind in KINDS for way in ways}
    fits = [_dumping(sums, way, weights) for way in ways]
    if not any(_sees_all(sums[key_of(name)]) for name in names):
        both = {kind: _both_sides(*(weights[kind, way] for way in ways)) for kind in KINDS}
        sides = sums[key_of(*names)]["sides"].values()
        mutual = all(weights[SQUEEZING, way] >= WARM for way in ways)
        if mutual or all(share(s["runs"], "whipsaw") > 0.6 for s in sides):
            # Squeezers stop raising once they are alone, which is not a second offence.
            both[SQUEEZING], both[SOFT_PLAY] = max(both[SQUEEZING], both[SOFT_PLAY]), 0
        for kind in (SOFT_PLAY, SQUEEZING, CARD_SHARING):
            fits.append((both[kind], Suspicion(kind, names, both[kind])))
    best = max(fit for fit, _ in fits)
    more = LINK * linked - luck(sums[key_of(*names)]["rounds"])
    return [
        each._replace(weight=each.weight + more, linked=linked)
        for fit, each in fits
        if fit >= _AS_WELL * best
    ]


def _both_sides(one: float, other: float) -> float:
    """Signs on both sides are likelier from partners than signs on one."""
    less, more = sorted((one, other))
    return more + max(less, -1) + min(max(less, 0), _MUTUAL)


def _dumping(
    sums: Sums, way: tuple[str, ...], weights: dict[tuple[str, tuple[str, ...]], float]
) -> tuple[float, Suspicion]:
    """How well it fits that the first dumps to the second, and what that weighs."""
    pair = sums[key_of(*way)]
    # Gross gifts are excused by nothing: neither by earlier wins, nor by others who do the same.
    gifts = pair["sides"][way[0]]["runs"].get("gift", {}).get("weight", 0)
    one_way = 1 if gifts >= WARM else _one_way(pair["spell"], *way)
    # Playing to lose to one opponent gives something away to the others in the pot.
    most = max(sums[key_of(way[0])]["to"][DUMPING].values(), default=0)
    weight = weights[DUMPING, way]
    weight = max((weight / 2 if most > weight + WARM else weight) + one_way, gifts)
    # Squeezers pay each other too, but both ways.
    fit = (weight - max(weights[DUMPING, way[::-1]], 0)) * (1.3 + one_way / 2)
    return fit, Suspicion(DUMPING, way, weight)


def _weight(sums: Sums, kind: str, name: str, other: str) -> float:
    """Less what this player does to most opponents, as on a bad night, and what most players do
    to this opponent, as to a maniac."""
    row, column = sums[key_of(name)]["to"][kind], sums[key_of(other)]["from"][kind]
    usual = [
        median_low([0, *(weight for each, weight in table.items() if each not in (name, other))])
        for table in (row, column)
    ]
    weight = float(row.get(other, 0) - 2 * max(*usual, 0))
    if weight > 0 and _has_likelier_partner(sums[key_of(name)], kind, other):
        returned = sums[key_of(name)]["from"][kind].get(other, 0)
        return min(weight, 2 * max(returned - 1, 0)) if kind != DUMPING else 0
    return weight


def _has_likelier_partner(player: Json, kind: str, other: str) -> bool:
    """Favouring a partner makes a player seem to single out the rest, who do not return it. But
    chips may be dumped to several."""

    def both_ways(kind: str, name: str) -> float:
        return float(player["to"][kind].get(name, 0) + max(player["from"][kind].get(name, 0), 0))

    rivals = (
        both_ways(each, name)
        for each in KINDS
        for name in player["to"][each]
        if name != other and not each == kind == DUMPING
    )
    return max(rivals, default=0) > both_ways(kind, other)


def _one_way(spell: Json, loser: str, winner: str) -> float:
    """The loser's net loss to the winner, as a share of all that has passed between them."""
    return float(spell["won"][winner].get(loser, 0) / spell["passed"]) if spell.get("passed") else 0


def _rings(suspicions: list[Suspicion]) -> Iterator[list[Suspicion]]:
    """Pairs that share a player are one ring. So are three whose pairs each fall a little short."""
    by_pair = {frozenset(each.players): each for each in suspicions if each.weight >= WARM}
    groups = [set(pair) for pair, each in by_pair.items() if each.weight >= THRESHOLD]
    for one, other in combinations(by_pair, 2):
        if one ^ other in by_pair:
            weights = sorted(by_pair[pair].weight for pair in (one, other, one ^ other))
            if weights[0] + weights[1] >= THRESHOLD:
                groups.append(set(one | other))
    rings: list[set[str]] = []
    for group in groups:
        joined = group.union(*(ring for ring in rings if ring & group))
        rings = [ring for ring in rings if not ring & group] + [joined]
    for ring in rings:
        yield [each for pair, each in by_pair.items() if pair <= ring]

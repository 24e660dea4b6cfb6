"""Adds a round's evidence to the sums of its players and their pairs."""

from collections.abc import Container, Iterable
from itertools import combinations
from math import log

from . import dumping, pace, runs
from .evidence import Evidence
from .keys import Json, Sums, key_of
from .signs import DUMPING, KINDS, PROVOKED, SIGNS, UNAIMED, WARY

# Each time that a player has played this many more rounds, their counts fade by this factor.
_AGE, _FADE = 250, 0.8
# Runs are weighed every so many rounds, and after every round while their weight is near enough
# to the threshold. Any less than WARM is too little to look into.
_REVIEW, _NEAR, WARM = 10, (4.0, 18.0), 3.0
# A spell of play is forgotten when it is this long and nothing in it looks wrong.
_SPELL = 120
_NAMES_KEPT = 24
# A pair that weighs this much is taken for partners when their other opponents are judged.
_HOT = 7.0
# The most that doubtful signs weigh by themselves.
_DOUBT = 2.0
# A maniac has bet or raised in this share of their moves, over about this many rounds.
_WILD, _MEMORY = 0.3, 200
# Play longer than this needs more weight, by up to so much.
_USUAL_ROUNDS, _MOST_LUCK = 300, 3.5

Two = tuple[str, str]


def add(sums: Sums, evidence: Evidence) -> None:
    players = {name: sums.setdefault(key_of(name), _player()) for name in evidence.nets}
    pairs = {two: sums.get(key_of(*two)) or _pair(two) for two in combinations(sorted(players), 2)}
    flows = evidence.flows
    for name, player in players.items():
        player["rounds"] += 1
        player["net"] += evidence.nets[name]
        player["moves"] = [
            round(had * (1 - 1 / _MEMORY) + more, 2)
            for had, more in zip(player["moves"], evidence.moves.get(name, (0, 0)), strict=True)
        ]
        _age(player, player["usual"], player)
        _extend_spell(player["spell"], (name,), evidence, flows)
    for two, pair in pairs.items():
        sums[key_of(*two)] = pair
        pair["rounds"] += 1
        for name, side in pair["sides"].items():
            side["net"] += evidence.nets[name]
            _age(side, side["met"], players[name])
        _extend_spell(pair["spell"], two, evidence, flows)

    urgent = _count(players, pairs, evidence)
    for two, pair in pairs.items():
        if two in urgent or _is_due(pair):
            _review_pair(pair, two, players)
    for player in players.values():
        if _is_due(player):
            runs.review(player["runs"], player["rounds"], {}, {})
            _conclude(player, [runs.weight_of(player["runs"], kind) for kind in KINDS])
    for turn in evidence.turns:
        pace.add(players[turn.player]["pace"], turn)


def luck(rounds: int) -> float:
    """The longer honest players play, the worse their worst stretch looks."""
    return min(max(1.5 * log(rounds / _USUAL_ROUNDS), 0), _MOST_LUCK)


def _player() -> Json:
    """`to` holds the latest weights of the player's play against others, and `from` those of
    theirs against the player, by kind and name."""
    tables: Json = {way: {kind: {} for kind in KINDS} for way in ("to", "from")}
    return (
        _sum() | {"net": 0, "age": 0, "usual": {}, "runs": {}, "pace": {}, "moves": [0, 0]} | tables
    )


def _pair(names: Iterable[str]) -> Json:
    return _sum() | {"sides": {name: {"net": 0, "age": 0, "met": {}, "runs": {}} for name in names}}


def _sum() -> Json:
    return {"rounds": 0, "heat": 0, "spell": {}}


def _age(holder: Json, counts: Json, player: Json) -> None:
    """A pair's counts fade with their player's, so that one can be taken from the other."""
    if ages := player["rounds"] // _AGE - holder["age"]:
        holder["age"] += ages
        for situations in (*counts.values(), *(run["counts"] for run in holder["runs"].values())):
            runs.fade(situations, _FADE ** max(ages, 0))


def _extend_spell(
    spell: Json, names: tuple[str, ...], evidence: Evidence, flows: list[tuple[str, str, float]]
) -> None:
    """`won` is what each of these players has taken from each opponent, net, and `passed`
    what has gone either way between them."""
    if not spell:
        spell.update({"from": evidence.round, "rounds": 0, "won": {name: {} for name in names}})
    spell["rounds"] += 1
    won = spell["won"]
    for loser, winner, amount in flows:
        if winner in won and loser in won:
            spell["passed"] = round(spell.get("passed", 0) + amount, 2)
        if winner in won:
            won[winner][loser] = round(won[winner].get(loser, 0) + amount, 2)
        if loser in won:
            won[loser][winner] = round(won[loser].get(winner, 0) - amount, 2)


def _count(players: dict[str, Json], pairs: dict[Two, Json], evidence: Evidence) -> set[Two]:
    """Gives the pairs in which something gross has just happened."""
    opponents: dict[str, dict[str, Json]] = {name: {} for name in players}
    for (one, other), pair in pairs.items():
        opponents[one][other] = opponents[other][one] = pair
    partners = {
        name: {other for other, pair in theirs.items() if pair["heat"] >= _HOT}
        for name, theirs in opponents.items()
    }
    maniacs, urgent = {name for name in players if _is_wild(players[name])}, set()
    for spot in evidence.spots:
        name, sign = spot.decision.player, SIGNS[spot.sign]
        player, concerned = players[name], spot.others
        if not concerned:
            runs.extend(player["runs"], spot, spot.exposed, player["rounds"], evidence)
            continue
        if spot.sign in WARY and spot.decision.bettor in maniacs:
            spot = spot._replace(situation=spot.situation.replace("/", "w/"))
        # Spots are best compared with those of the same rounds, since a player's mood changes.
        from_elsewhere = not sign.compared and (sign.allowed or len(players) == 2)
        if from_elsewhere:
            runs.count(player["usual"], spot, len(concerned))
        elif not sign.compared or spot.sign in UNAIMED:
            # Play with a likely partner says nothing of how the rest are treated.
            rest = concerned if sign.compared else opponents[name]
            concerned = tuple(partners[name].intersection(concerned) or rest)
        for other in concerned:
            pair, suspect = opponents[name][other], spot.exposed and other in spot.others
            side = pair["sides"][name]
            runs.extend(side["runs"], spot, suspect, pair["rounds"], evidence)
            if from_elsewhere:
                runs.count(side["met"], spot)
            if spot.hit and sign.allowed:
                urgent.add((min(name, other), max(name, other)))
    return urgent


def _is_wild(player: Json) -> bool:
    moves, raises = player["moves"]
    return bool(raises > _WILD * moves)


def _is_due(held: Json) -> bool:
    return bool(_NEAR[0] <= held["heat"] < _NEAR[1] or held["rounds"] % _REVIEW == 0)


def _review_pair(pair: Json, two: Two, players: dict[str, Json]) -> None:
    sides, totals = pair["sides"], dict.fromkeys(KINDS, 0.0)
    for name, side in sides.items():
        runs.review(side["runs"], pair["rounds"], players[name]["usual"], side["met"])
    for name, other in (two, two[::-1]):
        doubtful = PROVOKED if _is_wild(players[other]) else UNAIMED
        for kind in KINDS:
            weight = round(_weight(kind, pair, name, other, doubtful), 2)
            totals[kind] += max(weight, 0)
            _note(players[name]["to"][kind], other, weight)
            _note(players[other]["from"][kind], name, weight)
    _conclude(pair, totals.values())


def _weight(kind: str, pair: Json, name: str, other: str, doubtful: Container[str]) -> float:
    """Doubtful signs count only so far as other signs, on either side, bear them out."""
    if kind == DUMPING:
        return dumping.weight(pair, name, other)
    own, theirs = pair["sides"][name]["runs"], pair["sides"][other]["runs"]
    if (weight := runs.weight_of(own, kind)) <= _DOUBT:
        return weight
    returned = runs.weight_of(theirs, kind)
    sure = runs.weight_of(own, kind, without=doubtful)
    # Beside a sign that has stood for long, the other side is bound to have a bad stretch.
    starts = [run["from"] for run in (*own.values(), *theirs.values()) if run["weight"] >= _HOT]
    lasted = pair["rounds"] - min(starts, default=pair["rounds"]) + 1
    vouched = min(returned, weight) - 2 * luck(lasted)
    return min(weight, _DOUBT + 1.5 * max(sure, 0) + max(vouched, 0))


def _note(weights: dict[str, float], name: str, weight: float) -> None:
    """A database may not keep the order of keys, so the ones to go are chosen by weight."""
    weights[name] = weight
    if len(weights) > _NAMES_KEPT:
        ordered = sorted(weights.keys() - {name}, key=lambda each: (weights[each], each))
        del weights[ordered[len(ordered) // 2]]


def _conclude(held: Json, weights: Iterable[float]) -> None:
    held["heat"] = round(max(weights), 2)
    if held["heat"] < 1 and held["spell"]["rounds"] >= _SPELL:
        held["spell"] = {}

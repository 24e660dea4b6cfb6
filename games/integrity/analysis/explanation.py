"""Sets out what a finding rests on."""

from collections.abc import Iterator, Sequence
from math import exp
from typing import NamedTuple

from . import dumping, runs
from .finding import Finding
from .keys import Json, Sums, key_of
from .signs import CARD_SHARING, DUMPING, SIGNS, SOFT_PLAY, SQUEEZING

# The weight at which there is a finding.
THRESHOLD = 9.0
_ROUNDS_SHOWN = 10
_SUMMARIES = {
    DUMPING: "{players} seem to pass chips on purpose.",
    SOFT_PLAY: "{players} do not bet strong hands against each other as they do against others.",
    SQUEEZING: "{players} raise and re-raise together with a third player in the pot.",
    CARD_SHARING: "{players} play as if they knew each other's cards.",
}


class Suspicion(NamedTuple):
    """Of one pair, or of one player. In dumping, the first of the two is the loser."""

    kind: str
    players: tuple[str, ...]
    weight: float
    linked: bool = False


def tell(sums: Sums, parts: Sequence[Suspicion]) -> Finding:
    kind, weight = parts[0].kind, sum(part.weight for part in parts)
    names = sorted({name for part in parts for name in part.players})
    spells = [sums[key_of(*part.players)]["spell"] for part in parts]
    longest = max(spells, key=lambda spell: spell.get("rounds", 0))
    signs = sorted(
        (sign for part in parts for sign in _signs(sums, part)), key=lambda sign: -sign["weight"]
    )
    rounds = _heaviest(signs)
    return Finding(
        kind,
        tuple(names),
        score=round(min(1 / (1 + exp(min(THRESHOLD - weight, 0) / 2) / 9), 0.999), 3),
        summary=_summary(parts, names),
        weight=round(weight, 1),
        linked=any(part.linked for part in parts),
        first_round=longest.get("from"),
        shared_rounds=longest.get("rounds", 0),
        flows=_flows(spells, names),
        results=[result for part in parts for result in _results(sums, part)],
        signs=[{key: sign[key] for key in sign if key != "rounds"} for sign in signs],
        rounds=rounds,
    )


def _summary(parts: Sequence[Suspicion], names: list[str]) -> str:
    if len(names) == 1:
        return f"{names[0]} plays as if they could see the other players' cards."
    if parts[0].kind == DUMPING:
        told = ("{} seems to lose chips to {} on purpose.".format(*part.players) for part in parts)
        return " ".join(told)
    return _SUMMARIES[parts[0].kind].format(players=f"{', '.join(names[:-1])} and {names[-1]}")


def _flows(spells: list[Json], names: list[str]) -> list[Json]:
    """A ring's pairs each have an account of a flow, and the fullest is taken."""
    won: dict[tuple[str, str], float] = {}
    for spell in sorted(spells, key=lambda spell: spell.get("rounds", 0)):
        for name, amounts in spell.get("won", {}).items():
            for other, amount in amounts.items():
                if other in spell["won"] or other not in names or (name, other) not in won:
                    won[name, other], won[other, name] = amount, -amount
    return [
        {"from": loser, "to": winner, "amount": _amount(amount)}
        for (winner, loser), amount in sorted(won.items(), key=lambda flow: (-flow[1], flow[0]))
        if amount > 0 and winner in names
    ]


def _amount(value: float) -> float:
    return round(value) if abs(value) >= 100 or value == round(value) else round(value, 2)


def _results(sums: Sums, part: Suspicion) -> Iterator[Json]:
    if len(part.players) == 1:
        return
    pair = sums[key_of(*part.players)]
    for name, other in (part.players, part.players[::-1]):
        player, rounds, net = sums[key_of(name)], pair["rounds"], pair["sides"][name]["net"]
        yield {
            "player": name,
            "other": other,
            "together": {"rounds": rounds, "net": _amount(net)},
            "apart": {"rounds": player["rounds"] - rounds, "net": _amount(player["net"] - net)},
        }


def _signs(sums: Sums, part: Suspicion) -> Iterator[Json]:
    held = sums[key_of(*part.players)]
    for name in part.players:
        other = next((each for each in part.players if each != name), None)
        side = held["sides"][name] if other else held
        for sign, run in side["runs"].items():
            bears = part.kind == SIGNS[sign].kind
            if part.kind == DUMPING:
                bears = dumping.bears(sign, on_loser=name == part.players[0])
            if not bears or run["weight"] < 1:
                continue
            tables = runs.tables(sign, run, sums[key_of(name)]["usual"], side.get("met", {}))
            spots, hits, other_spots, other_hits = map(
                sum, zip((0, 0, 0, 0), *(table for _, table in tables), strict=True)
            )
            yield {
                "sign": sign,
                "player": name,
                "other": other,
                "words": f"{name} {SIGNS[sign].words.format(other=other)}",
                "weight": round(run["weight"], 1),
                "together": {"spots": spots, "hits": hits},
                "apart": {"spots": other_spots, "hits": other_hits},
                "compared": SIGNS[sign].compared or "with other opponents",
                "rounds": run["rounds"],
            }


def _heaviest(signs: list[Json]) -> list[Json]:
    kept = [(sign, each) for sign in signs for each in sign["rounds"]]
    kept.sort(key=lambda entry: -entry[0]["weight"] * entry[1][0])
    shown: dict[str, Json] = {}
    for sign, (_, label, cards, pot, cost) in kept:
        facts = {key: sign[key] for key in ("player", "other", "sign")}
        reason = sign["words"] + (f", holding {cards}." if cards else ".")
        amounts = {"pot": _amount(pot), "cost": _amount(cost)}
        entry = {"round": label, **facts, "reason": reason, "cards": cards, **amounts}
        shown.setdefault(str(label), entry)
    return list(shown.values())[:_ROUNDS_SHOWN]

"""How many planted cheats are caught, and how many honest pairs are accused.

The honest styles are `UNSEEN`, and the seeds are used nowhere else. Tune nothing against either.
"""

import time
from collections import Counter
from itertools import combinations, islice, product
from math import exp, factorial
from random import Random
from statistics import median

from games.demo.cheats import CHEATS, Cast, Plot, records
from games.integrity.analysis import add, findings, weigh
from games.rules.registry import game_under

TERMS = {
    "as-nas": [{}, {"structure": "no-limit"}, {"max_bet": 2000}, {"structure": "pot-limit"}],
    "baseball": [{}, {"cards": 7, "match_cap": 1000}, {"structure": "pot-limit"}],
    "holdem": [{}, {"structure": "fixed-limit"}, {"structure": "pot-limit"}],
    "omaha": [{}, {"structure": "fixed-limit"}, {"structure": "no-limit"}],
}
SEATS_WITH_CHEATS, HONEST_SEATS = (4, 5, 6), (6, 9, 2, 5, 8, 3, 6, 9, 4, 7)
ROUNDS, HONEST_TABLES_EACH, MOST_ACCUSED = 300, 8, 0.001


def target(cheat, subtle):
    """The share to be caught, and within how many rounds."""
    return (0.95, 200 if subtle else 30) if cheat == "dumping" else (0.8, ROUNDS)


def watch(key, plot, seats, number, rounds, totals):
    """Plays one table. Gives the round in which its cheats were named rightly, if they were, and
    stops there. Any finding that names an honest player counts against, however briefly made."""
    luck = Random(f"figures {key} {plot} {number}")
    game = game_under(key, luck.choice(TERMS[key]))
    cast = Cast(range(1, min(seats, game.max_players) + 1), plot, luck)
    team = tuple(sorted(f"player{seat}" for seat in cast.team))
    sums, accused, caught = {}, set(), None
    for record in islice(records(game, cast, luck), rounds):
        started = time.process_time()
        evidence = weigh(record)
        add(sums, evidence)
        found = findings(sums, evidence.keys)
        totals.update(rounds=1, seconds=time.process_time() - started)
        for each in found:
            named = combinations(each.players, min(len(each.players), 2))
            accused |= {names for names in named if not set(names) <= set(team)}
        if team and any((f.kind, f.players) == (CHEATS[plot.cheat].kind, team) for f in found):
            caught = record["id"]
            break
    pairs = sum(not set(two) <= set(team) for two in combinations(evidence.nets, 2))
    where = "beside_cheats" if team else key
    totals.update({(where, "pairs"): pairs, (where, "accused"): len(accused)})
    return caught


def upper_limit(count):
    """The greatest Poisson mean that gives so few at least one time in twenty."""
    mean = count
    while exp(-mean) * sum(mean**n / factorial(n) for n in range(count + 1)) > 0.05:
        mean += 0.01
    return mean


def catch(cheat, subtle, tables, totals):
    share, rounds = target(cheat, subtle)
    games, times = {}, []
    for key in TERMS:
        caught = []
        for number in range(tables):
            seats = Random(f"{key} {number}").choice(SEATS_WITH_CHEATS)
            caught.append(watch(key, Plot(cheat, subtle, number), seats, number, rounds, totals))
        games[key] = sum(map(bool, caught))
        times += filter(None, caught)
    rate = len(times) / (tables * len(TERMS))
    return {
        "within": rounds,
        "caught": games,
        "share": round(rate, 3),
        "median_round": median(times) if times else None,
        "target": share,
        "met": rate >= share,
    }


def measure(tables):
    totals, cheats = Counter(), {}
    for cheat, subtle in product(CHEATS, (False, True)):
        name = f"{cheat}, {'subtle' if subtle else 'blatant'}"
        cheats[name] = catch(cheat, subtle, tables, totals)
        print(f"{name}: {cheats[name]}", flush=True)
    for key, number in product(TERMS, range(HONEST_TABLES_EACH * tables)):
        watch(key, Plot(), HONEST_SEATS[number % len(HONEST_SEATS)], number, ROUNDS, totals)
    honest = {
        where: {count: totals[where, count] for count in ("accused", "pairs")}
        for where in (*TERMS, "beside_cheats")
    }
    accused, pairs = (sum(honest[key][count] for key in TERMS) for count in ("accused", "pairs"))
    return {
        "tables_of_each": tables,
        "cheats": cheats,
        "honest": honest,
        "accused_in_1000": round(1000 * accused / pairs, 2),
        "at_most_in_1000": round(1000 * upper_limit(accused) / pairs, 2),
        "ms_a_round": round(1000 * totals["seconds"] / totals["rounds"], 1),
        "met": accused < MOST_ACCUSED * pairs and all(each["met"] for each in cheats.values()),
    }

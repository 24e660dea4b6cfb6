"""Who lost to whom, and which winnings must wait for a review. It needs no database.

Winnings wait if, since some round, a player is up by more than the threshold against one player or
linked group, who supplied more than half of what they won from other players in that time. Whatever
they have lost again, or had lost to that group earlier, does not count.

Against players who are already suspected, a tenth of the threshold is enough. Otherwise each review
would let as much as the threshold pass again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import product
from typing import Generic, NamedTuple, TypeVar

Player = TypeVar("Player", bound=Hashable)
# One round's net results. A round against the house has a single player.
Nets = Mapping[Player, int]
MOSTLY, IF_SUSPECTED = 0.5, 0.1


class Winnings(NamedTuple, Generic[Player]):
    amount: int
    # What each player lost to the winner, from the round in which their group's losses began.
    losers: Counter[Player]
    # Those players, and any whose chips they were passing on.
    sources: set[Player]
    # The index of the first round in which it was won.
    first: int


def net_flows(rounds: Iterable[Nets[Player]]) -> defaultdict[Player, Counter[Player]]:
    """Return what each player won from each other player, less what they lost to them.

    A win is attributed to the losers in proportion to their losses, so commission is nobody's gain.
    """
    won: defaultdict[Player, Counter[Player]] = defaultdict(Counter)
    for nets in rounds:
        losses = {player: -net for player, net in nets.items() if net < 0}
        lost = sum(losses.values())
        for winner, loser in product((player for player in nets if nets[player] > 0), losses):
            amount = round(nets[winner] * losses[loser] / lost)
            won[winner][loser] += amount
            won[loser][winner] -= amount
    return won


def to_review(
    rounds: Sequence[Nets[Player]],
    winner: Player,
    threshold: int,
    linked: Iterable[Collection[Player]] = (),
    practice: Collection[Player] = (),
    suspected: Collection[Player] = (),
) -> Winnings[Player] | None:
    """Apply the rule to recent rounds, oldest first.

    Rounds without the winner show where their opponents' chips came from. Each collection in
    `linked` counts as one player. Winnings from `practice` players never wait.
    """
    flows = net_flows(rounds)
    for won in flows.values():
        for player in practice:
            del won[player]
    origins = _origins(flows, winner)
    group_of = _groups([*linked, *origins.items()])
    in_all: Counter[frozenset[Player]] = Counter()
    for player, amount in flows[winner].items():
        in_all[group_of.setdefault(player, frozenset([player]))] += amount

    since: Counter[frozenset[Player]] = Counter()
    each_since: Counter[Player] = Counter()
    found: dict[frozenset[Player], tuple[int, int]] = {}
    losses: dict[Player, int] = {}
    net = most = 0
    for index in reversed(range(len(rounds))):
        if not (result := rounds[index].get(winner, 0)):
            continue
        net += result
        for player, amount in net_flows([rounds[index]])[winner].items():
            if player not in practice:
                since[group_of[player]] += amount
                each_since[player] += amount
        # Losses to the house reduce what is left of the winnings, and wins from it add nothing.
        if (kept := min(net, since.total())) > 0:
            ((group, won_from_them),) = since.most_common(1)
            least = threshold if group.isdisjoint(suspected) else int(IF_SUSPECTED * threshold)
            amount, best = min(won_from_them, in_all[group], kept), found.get(group, (least, 0))
            if amount > best[0] and won_from_them > MOSTLY * (+since).total():
                found[group], most = (amount, index), max(most, kept)
                losses |= {player: each_since[player] for player in group}
    if not found:
        return None
    losers = +Counter(losses)
    sources = {*losers, *(origins[player] for player in losers if player in origins)}
    amounts, firsts = zip(*found.values(), strict=True)
    return Winnings(min(sum(amounts), most), losers, sources, min(firsts))


def _origins(flows: Mapping[Player, Counter[Player]], winner: Player) -> dict[Player, Player]:
    """Find the middle accounts, each with the player whose chips it passed on.

    Such an account won mostly from one player, and lost about as much to the winner.
    """
    found = {}
    for middle, passed_on in (+flows[winner]).items():
        won = +flows[middle]
        for origin, amount in won.most_common(1):
            if amount > MOSTLY * max(won.total(), passed_on) and passed_on > MOSTLY * amount:
                found[middle] = origin
    return found


def _groups(linked: Iterable[Collection[Player]]) -> dict[Player, frozenset[Player]]:
    """Merge the collections that overlap, and return each member's group."""
    group_of: dict[Player, frozenset[Player]] = {}
    for players in linked:
        group = frozenset(players).union(*(group_of.get(player, ()) for player in players))
        group_of |= dict.fromkeys(group, group)
    return group_of

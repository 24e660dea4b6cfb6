"""What is remembered about each player and each pair, and how a round adds to it."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from itertools import combinations, permutations
from math import exp, log
from typing import Any

from .decisions import RAISE, Decision
from .evidence import Bet, Block, ratio
from .finding import ShownRound
from .rounds import Label, Played
from .signs import ANYBODY, HINTED, SIGNS, Spot, is_gift, spots

# A block of spots is settled once it has both sorts, and this many in all. Blocks are short, so
# that a change of mood can affect only a few of them.
_BLOCK, _LONGEST_BLOCK = 4, 25
# The allowance grows by this factor where a raise has hinted at the hidden cards.
_IF_HINTED = 2
# It also grows as this power of how far an opponent's odds of raising differ from the table's.
_FOR_STYLE = 0.7
# A streak of this weight is worth explaining. Without one, a stretch of play is soon forgotten.
_NOTABLE, _STRETCH = 1.5, 120
# Aggression is measured over about this many moves.
_MEMORY = 300


@dataclass(slots=True)
class Side:
    """One player's play towards the other of a pair, or towards the whole table."""

    net: float = 0
    # The bets by sign, and the blocks not yet settled by sign and situation.
    bets: dict[str, Bet] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    # In the present stretch: the value given to the other, and the chips won from each player.
    given: float = 0
    won: dict[str, float] = field(default_factory=dict)
    # The value given in tournaments, in big blinds or minimum bets.
    given_bets: float = 0


@dataclass(slots=True)
class Tally:
    sides: dict[str, Side]
    rounds: int = 0
    first_round: Label = 0
    stretch: int = 0
    # Only a single player has the rest. First, the spots and hits of all their play, by sign and
    # situation. Then the share of their moves that are bets or raises, and the weight that stands
    # against them and each other player.
    totals: dict[str, Block] = field(default_factory=dict)
    aggression: float = 0.25
    moves: int = 10
    weights: dict[str, float] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Tally":
        for name, side in stored["sides"].items():
            bets = {sign: Bet(**bet) for sign, bet in side["bets"].items()}
            stored["sides"][name] = Side(**side | {"bets": bets})
        return cls(**stored)


# One name or two, in alphabetical order.
Key = tuple[str, ...]
Tallies = MutableMapping[Key, Tally]


def key_of(*names: str) -> Key:
    return tuple(sorted(filter(None, names)))


def keys_of(played: Played) -> list[Key]:
    """Return the keys of the tallies that this round changes."""
    names = sorted(played.nets)
    return [*combinations(names, 1), *combinations(names, 2)]


def add(tallies: Tallies, played: Played) -> set[Key]:
    """Add a round, and return the keys of those who have just won a bet."""
    for key in keys_of(played):
        if key not in tallies:
            tallies[key] = Tally({name: Side() for name in key})
        _add_results(tallies[key], played)
    counting = _Counting(tallies, played)
    counting.count_gifts()
    for move, spot in spots(played):
        counting.count(move, spot)
    for move in played.decisions:
        player = tallies[move.player,]
        player.moves = min(player.moves + 1, _MEMORY)
        player.aggression += ((move.action == RAISE) - player.aggression) / player.moves
        for other in move.opponents:
            side = counting.sides[move.player, other.name]
            if played.is_for_money:
                side.given += other.gained / played.scale
            else:
                side.given_bets += other.gained / played.least_bet
    return counting.gained


def _add_results(tally: Tally, played: Played) -> None:
    sides = tally.sides.values()
    nets = played.nets if played.is_for_money else dict.fromkeys(played.nets, 0)
    if tally.stretch >= _STRETCH and all(
        b.streak < _NOTABLE for s in sides for b in s.bets.values()
    ):
        tally.stretch = 0
    if not tally.stretch:
        tally.first_round = played.label
    winnings = sum(net for net in nets.values() if net > 0)
    digits = max(len(str(played.scale)) - 1, 2)
    for name, side in tally.sides.items():
        if not tally.stretch:
            side.given, side.given_bets, side.won = 0, 0, {}
        side.net += nets[name] / played.scale
        # Each loss is shared out as the winnings were.
        for other in (each for each in nets if nets[each] * nets[name] < 0):
            passed = nets[name] * abs(nets[other]) / winnings / played.scale
            side.won[other] = round(side.won.get(other, 0) + passed, digits)
    tally.rounds, tally.stretch = tally.rounds + 1, tally.stretch + 1


class _Counting:
    """Counts one round's spots into their blocks, and settles each block that is complete."""

    def __init__(self, tallies: Tallies, played: Played) -> None:
        self.tallies, self.played, self.gained = tallies, played, set[Key]()
        towards = [*permutations(played.nets, 2), *((name, ANYBODY) for name in played.nets)]
        self.sides = {two: tallies[key_of(*two)].sides[two[0]] for two in towards}

    def count_gifts(self) -> None:
        moves, least = self.played.decisions, self.played.least_bet
        gifts = {(move.player, move.bettor): move for move in moves if is_gift(move, least)}
        for two in permutations(self.played.nets, 2):
            self._settle("gift", *two, [1, int(two in gifts), 0, 0], SIGNS["gift"].allowed)
            if two in gifts:
                self._keep("gift", gifts[two], two[1])

    def count(self, move: Decision, spot: Spot) -> None:
        """Ordinary spots against other opponents may be at any table. So a player's spots are added
        to their totals, and such a block stores its ordinary spots as a difference from those."""
        name, key, totals = move.player, f"{spot.sign} {spot.situation}", [0, 0]
        if by_opponent := spot.about is None:
            totals = self.tallies[name,].totals.setdefault(key, totals)
            totals[:] = totals[0] + 1, totals[1] + spot.hit
        for other in self.played.nets.keys() - {name} if spot.about is None else [spot.about]:
            blocks, is_suspect = self.sides[name, other].blocks, other in spot.suspects
            if by_opponent and not is_suspect and key not in blocks:
                continue
            # A pair's first block may look back on a short past, but not on a long one.
            past = [totals[0] - 1, totals[1] - spot.hit] if totals[0] > _LONGEST_BLOCK else [0, 0]
            block = blocks.setdefault(key, [0, 0, -past[0], -past[1]])
            suspect = is_suspect and not spot.is_excused and block[0] < _LONGEST_BLOCK
            ordinary = (not is_suspect) - by_opponent
            block[0] += suspect
            block[1] += suspect * spot.hit
            block[2] += ordinary
            block[3] += ordinary * spot.hit
            whole = [block[0], block[1], block[2] + totals[0], block[3] + totals[1]]
            if whole[0] and whole[2] and whole[0] + whole[2] >= _BLOCK:
                self._settle(spot.sign, name, other, whole, self._allowed(spot, name, other))
                blocks[key] = [0, 0, -totals[0], -totals[1]]
                if not by_opponent:
                    del blocks[key]
            if suspect and spot.hit:
                self._keep(spot.sign, move, other)

    def _allowed(self, spot: Spot, name: str, other: str) -> float:
        """The more an opponent's style differs from the table's, the more it excuses."""
        sign, rest = SIGNS[spot.sign], self.played.nets.keys() - {name, other}
        if not sign.excuse or not rest:
            return sign.allowed * (_IF_HINTED if spot.situation.endswith(HINTED) else 1)
        usual = sum(map(self._wildness, sorted(rest))) / len(rest)
        excused = max(sign.excuse * (self._wildness(other) - usual), 0)
        return sign.allowed * round(exp(_FOR_STYLE * excused), 1)

    def _wildness(self, name: str) -> float:
        share = min(max(self.tallies[name,].aggression, 0.02), 0.98)
        return log(share / (1 - share))

    def _settle(self, sign: str, name: str, other: str, block: Block, allowed: float) -> None:
        gain = ratio(*block, allowed, SIGNS[sign].effect)
        bets = self.sides[name, other].bets
        bets.setdefault(sign, Bet()).settle(block, gain)
        if gain > 1:
            self.gained.add(key_of(name, other))

    def _keep(self, sign: str, move: Decision, other: str) -> None:
        bet, scale = self.sides[move.player, other].bets.get(sign), self.played.scale
        if bet is None or bet.streak < _NOTABLE:
            return
        met = [each for each in move.opponents if other in (each.name, ANYBODY)]
        held = move.holding(met)
        # A house counts in whole minor units. Only a hand history's amounts have fractions.
        digits = None if scale == 1 else len(str(scale))
        amounts = ShownRound(
            pot=round(move.pot / scale, digits),
            cost=round(move.cost / scale, digits),
            given=round(sum(each.gained for each in met) / scale, digits and digits - 1),
        )
        bet.keep(
            ShownRound(
                round=self.played.label,
                player=move.player,
                other=other or None,
                sign=sign,
                reason=f"{move.player} {SIGNS[sign].words.format(other or 'somebody')}{held}.",
                cards=move.cards,
            )
            | (amounts if self.played.is_for_money else {})
        )

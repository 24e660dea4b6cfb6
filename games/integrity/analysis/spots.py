"""Which signs a decision bears on, and in what situation. Only like situations are compared."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from .decisions import FOLD, RAISE, STAY, Decision, Opponent

# A situation is written as `1-ho3/f2`. First comes the part of its sign that it is in, since a
# cheat may keep to one, such as play after the flop. Next is how closely its spots are alike: less
# so where an opponent's bets have told of their cards, which good players read. What follows the
# slash may be overlooked while there are few spots, the last of it first.
FIRST, SECOND = "1", "2"
CLOSE, LOOSE = "-", "+"
PLAIN = FIRST + CLOSE

_RANKS = (0.2, 0.4, 0.6, 0.75, 0.88, 0.96)
_PRICES = (0.12, 0.22, 0.31, 0.4)
_CHANCES = (0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.87)
_ROUGH_CHANCES = (0.12, 0.3, 0.55)
_POOR, _GOOD, _STRONG, _BEST = 0.4, 0.6, 0.8, 0.88
_GOOD_PRICE = 0.26
_SELDOM_MADE = 4


class Spot(NamedTuple):
    sign: str
    situation: str
    # Whether the sign's move was made.
    hit: bool
    # The opponents whom it bears on.
    others: tuple[str, ...]
    decision: Decision
    # Whether it is a suspect spot, and not only one to compare those with.
    exposed: bool = True


def spots(
    game: str, players: Sequence[str], least_bet: int, decisions: Sequence[Decision]
) -> Iterator[Spot]:
    """A player's like decisions in one round are much the same decision, so the first counts."""
    # Play is looser heads-up, so it is compared only with other such play.
    game, seen = game + "2" * (len(players) == 2), set()
    for decision in decisions:
        if decision.timed_out:
            continue
        for spot in (*_by_opponent(game, decision), *_by_hidden_cards(game, decision)):
            one = spot.others[0] if len(spot.others) == 1 else None
            like = spot.situation if one else spot.situation.partition("/")[0]
            mark = decision.player, spot.sign, like, one
            if mark not in seen:
                seen.add(mark)
                yield spot
    for name in players:
        if own := [decision for decision in decisions if decision.player == name]:
            yield from _gifts(players, least_bet, own)


def _gifts(players: Sequence[str], least_bet: int, own: list[Decision]) -> Iterator[Spot]:
    """Letting the clock run out gives a pot away as well as folding does."""
    last = own[-1]
    to = last.against.name if last.action == FOLD and last.against else None
    gift = last.staked >= max(5 * least_bet, 12 * last.cost)
    called = any(each.has_raised and each.cost and each.action == STAY for each in own)
    built = last.has_raised and not called and last.staked >= 3 * least_bet
    surrender = built and last.price <= _GOOD_PRICE
    others = tuple(name for name in players if name not in (last.player, to))
    situation = f"{PLAIN}{min(len(players), 4)}"
    for sign, hit in (("gift", gift), ("surrender", surrender)):
        if to:
            yield Spot(sign, situation, hit, (to,), last)
        if others:
            yield Spot(sign, situation, False, others, last)


def _by_opponent(game: str, move: Decision) -> Iterator[Spot]:
    """An honest player treats opponents alike."""
    if move.rank is None:
        if move.can_raise and move.bettor and len(move.opponents) > 1:
            situation = f"{PLAIN}{game}?/{_details(move)}"
            yield Spot("reraise", situation, move.action == RAISE, (move.bettor,), move)
        return
    # In stud, a good hand may be plainly beaten, and a poor one plainly ahead.
    belied = any(each.likely > 0.5 for each in move.opponents) != (move.rank < 0.5)
    grade = game + str(bisect((_POOR, _GOOD, _BEST), move.rank))
    hand = f"{min(move.made, _SELDOM_MADE)}{bisect(_RANKS, move.rank)}{int(belied)}"
    if against := move.against:
        price = f"{int(bool(move.cost))}/{bisect(_PRICES, move.price)}"
        situation = f"{PLAIN}{grade}{price}{hand}{_details(move)}"
        yield from _giving(move, move.rank, against, situation)
    if move.can_raise:
        yield from _betting(move, move.rank, grade, hand)


def _giving(move: Decision, rank: float, other: Opponent, situation: str) -> Iterator[Spot]:
    one, folded, raised = (other.name,), move.action == FOLD, move.action == RAISE
    if move.bettor and rank >= _STRONG and not other.ahead:
        yield Spot("strong_fold", FIRST + LOOSE, folded, one, move)
    if move.bettor and move.has_raised:
        yield Spot("backs_down", FIRST + LOOSE, folded, one, move)
    if other.ahead is False or rank >= _BEST:
        return
    if move.bettor and (rank < _GOOD or move.can_raise):
        yield Spot("pay_off", situation, not folded if rank < _GOOD else raised, one, move)
    if move.can_raise and len(move.opponents) == 1 and rank < _GOOD:
        yield Spot("feed", situation, raised, one, move)


def _betting(move: Decision, rank: float, grade: str, hand: str) -> Iterator[Spot]:
    names, raised = tuple(each.name for each in move.opponents), move.action == RAISE
    alone, grade = len(names) == 1, grade + str(int(bool(move.bettor)))
    order = "b" if move.cost else "l" if move.last else "f"
    # Who is in the pot goes with the stage, the number of opponents and the order of play.
    stage, band = f"{grade}{int(move.street > 0)}/", bisect(_RANKS, rank)
    situation = f"{stage}{len(names)}{order}{hand if alone else band}"
    part = FIRST if rank >= _GOOD and not any(each.ahead for each in move.opponents) else SECOND
    if rank >= _GOOD or not move.bettor:
        # Nobody bets more freely against several than against one, so those spots are compared too.
        like = situation if alone else f"{stage}2{band}"
        yield Spot("soft_alone", f"{part}{CLOSE}{like}", not raised, names, move, alone)
        if not alone:
            # One who has been betting has fewer opponents left, and is likelier to bet again.
            like = f"{part}{LOOSE}{int(move.has_raised)}{situation}"
            yield Spot("soft_among", like, not raised, names, move)
    if rank < _GOOD:
        yield Spot("whipsaw", f"{FIRST}{LOOSE}{stage}{band}", raised, names, move, not alone)
    if alone:
        return
    if rank < _RANKS[-1]:
        yield Spot("raise_beside", f"{FIRST}{LOOSE}{situation}", raised, names, move)
    if move.bettor:
        situation, one = f"{FIRST}{LOOSE}{grade}/{hand}{_details(move)}", (move.bettor,)
        if rank < _RANKS[-1]:
            yield Spot("reraise", situation, raised, one, move)
        if part == FIRST:
            yield Spot("soft_call", situation, not raised, one, move)


def _details(move: Decision) -> str:
    return f"{int(move.street > 0)}{int(move.has_raised)}"


def _by_hidden_cards(game: str, move: Decision) -> Iterator[Spot]:
    """An honest move does not depend on hidden cards, given how likely they looked."""
    if move.rank is None or move.opponents[0].ahead is None:
        return
    folded, raised = move.action == FOLD, move.action == RAISE
    part, alone = SECOND if move.street else FIRST, len(move.opponents) == 1
    facing = f"r{int(move.price > 0.3)}" if move.bettor else "b" * bool(move.cost)
    may_raise, made = move.can_raise and not folded, min(move.made, _SELDOM_MADE)

    for other in move.opponents:
        one, ahead, told = (other.name,), bool(other.ahead), _told(move, other)
        situation = f"{part}{told}{game}{bisect(_CHANCES, other.likely)}/{made}{facing}"
        if move.cost:
            yield Spot("yields", situation, folded, one, move, ahead)
        if may_raise:
            yield Spot("holds_back", situation, not raised, one, move, ahead)
        yield from _backwards(game, move, other)

    beaten = any(each.ahead for each in move.opponents)
    likely = 1 - prod(1 - each.likely for each in move.opponents)
    told = max((_told(move, each) for each in move.opponents), key=len)
    situation = f"{part}{told}{game}{bisect(_CHANCES, likely)}/{made}{facing}{'a' * alone}"
    if move.cost:
        yield Spot("dodges", situation, folded, (), move, beaten)
    if may_raise:
        yield Spot("pounces", situation, raised, (), move, not beaten)
    if move.cost and move.doomed is not None:
        hand = f"{int(beaten)}{bisect(_RANKS, move.rank)}"
        situation = f"{FIRST}{LOOSE}{game}{hand}/{len(move.opponents)}{facing}"
        yield Spot("foresees", situation, folded, (), move, move.doomed)


def _backwards(game: str, move: Decision, other: Opponent) -> Iterator[Spot]:
    """Honest play leans the other way from these, so the betting need not be alike."""
    one, ahead, folded = (other.name,), bool(other.ahead), move.action == FOLD
    raised, chance = move.action == RAISE, bisect(_ROUGH_CHANCES, other.likely)
    situation = f"{PLAIN}{game}/{chance}"
    if move.cost:
        part = FIRST if len(move.opponents) == 1 else SECOND
        yield Spot("steps_aside", f"{part}{CLOSE}{game}/{chance}", folded, one, move, not ahead)
    if move.can_raise:
        yield Spot("builds", situation, raised, one, move, ahead and other.rank >= 0.5)
    if other.name == move.bettor:
        yield Spot("knowing_fold", situation, folded, one, move, not ahead)
        if move.can_raise:
            yield Spot("raises_into", situation, raised, one, move, ahead)


def _told(move: Decision, other: Opponent) -> str:
    """What an opponent's play has said of their hand. The more it has said, the longer."""
    if not other.did:
        return CLOSE
    return LOOSE + "!" * ((other.did == RAISE) + (other.name == move.bettor))

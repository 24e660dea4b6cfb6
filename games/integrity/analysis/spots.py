"""Which signs a decision bears on, and in what situation. Only like situations are compared."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from .decisions import FOLD, RAISE, Decision, Opponent

# A situation starts with its stage, and then says whether an opponent's bets have told of the
# cards that it is about. Good players read those, so more is allowed for.
FIRST, LATER = "1", "2"
UNTOLD, TOLD = "-", "+"

_RANKS = (0.2, 0.4, 0.6, 0.75, 0.88, 0.96)
_PRICES = (0.12, 0.22, 0.31, 0.4)
_CHANCES = (0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.87)
_WEAK, _GOOD, _STRONG = 0.6, 0.6, 0.8


class Spot(NamedTuple):
    sign: str
    situation: str
    # Whether the sign's move was made.
    hit: bool
    # The opponents whom it bears on.
    others: tuple[str, ...]
    decision: Decision
    # For a sign about hidden cards, whether they were as the sign says.
    exposed: bool = True


def spots(
    game: str, players: Sequence[str], least_bet: int, decisions: Sequence[Decision]
) -> Iterator[Spot]:
    """A player's like decisions in one round are much the same decision, so the first counts."""
    seen = set()
    for decision in decisions:
        if decision.timed_out:
            continue
        for spot in (*_by_opponent(game, decision), *_by_hidden_cards(game, decision)):
            mark = decision.player, spot.sign, spot.situation, spot.others
            if mark not in seen:
                seen.add(mark)
                yield spot
    for last in {decision.player: decision for decision in decisions}.values():
        yield from _gifts(players, least_bet, last)


def _gifts(players: Sequence[str], least_bet: int, last: Decision) -> Iterator[Spot]:
    """Letting the clock run out gives a pot away as well as folding does."""
    to = last.against.name if last.action == FOLD and last.against else None
    gift = last.staked >= max(5 * least_bet, 12 * last.cost)
    surrender = last.has_raised and last.staked >= 3 * least_bet and last.price <= 0.26
    others = tuple(name for name in players if name not in (last.player, to))
    for sign, hit in (("gift", gift), ("surrender", surrender)):
        if to:
            yield Spot(sign, FIRST + UNTOLD, hit, (to,), last)
        if others:
            yield Spot(sign, FIRST + UNTOLD, False, others, last)


def _by_opponent(game: str, move: Decision) -> Iterator[Spot]:
    """An honest player treats opponents alike."""
    against, count, rank = move.against, len(move.opponents), move.rank
    folded, raised = move.action == FOLD, move.action == RAISE
    stage = (LATER if move.street else FIRST) + UNTOLD
    if move.bettor:
        facing = f"{bisect(_PRICES, move.price)}{'r' * move.has_raised}"
    else:
        facing = "b" if move.cost else "l" if move.last else "f"
    hand = "?" if rank is None else bisect(_RANKS, rank)
    beaten = any(each.likely > 0.5 for each in move.opponents) != (rank is not None and rank < 0.5)
    situation = f"{stage}{game}{hand}{'x' * beaten}/{facing}/"
    names = tuple(each.name for each in move.opponents)
    strong = rank is not None and rank >= _GOOD and not any(each.ahead for each in move.opponents)

    if against:
        one, here = (against.name,), f"{situation}{min(count, 2)}"
        if move.cost and move.staked >= 6 * move.cost:
            yield Spot("cheap_fold", FIRST + UNTOLD, folded, one, move)
        elif move.bettor and strong and rank is not None and rank >= _STRONG:
            yield Spot("strong_fold", FIRST + UNTOLD, folded, one, move)
        elif against.ahead is False or (move.cost and move.price <= 0.2):
            yield Spot("best_fold", here, folded, one, move)
        if rank is not None and rank < _WEAK and against.ahead is not False:
            if move.bettor:
                yield Spot("pay_off", here, not folded, one, move)
            if move.can_raise and count == 1:
                yield Spot("feed", here, raised, one, move)
    if not move.can_raise:
        return
    if strong:
        sign = "soft_alone" if count == 1 else "soft_among"
        yield Spot(sign, f"{situation}{count}", not raised, names, move)
    if count > 1 and (rank is None or rank < _RANKS[-1]):
        if move.bettor:
            yield Spot("reraise", f"{situation}{min(count, 3)}", raised, (move.bettor,), move)
        if rank is not None:
            yield Spot("raise_beside", f"{situation}{count}", raised, names, move)


def _by_hidden_cards(game: str, move: Decision) -> Iterator[Spot]:
    """An honest move does not depend on hidden cards, given how likely they looked."""
    if move.rank is None or move.opponents[0].ahead is None:
        return
    folded, raised = move.action == FOLD, move.action == RAISE
    stage, alone = LATER if move.street else FIRST, len(move.opponents) == 1
    facing = f"{int(move.price > 0.3)}" if move.bettor else "b" * bool(move.cost)
    may_raise = move.can_raise and not folded

    for other in move.opponents:
        one, ahead, told = (other.name,), bool(other.ahead), _told(move, other)
        situation = f"{stage}{told}{game}{bisect(_CHANCES, other.likely)}/{facing}"
        if move.cost:
            yield Spot("yields", situation, folded, one, move, ahead)
        if may_raise:
            yield Spot("holds_back", situation, not raised, one, move, ahead)
        if other is move.against and move.bettor:
            yield Spot("knowing_fold", situation, folded, one, move, not ahead)
        if alone and may_raise:
            yield Spot("knowing_feed", situation, raised, one, move, ahead)
        if not alone and move.can_raise and move.rank < _WEAK:
            looks = round(other.likely + move.rank - 1, 1) > 0
            situation = f"{stage}{told}{game}{'x' * looks}/{facing}"
            yield Spot("builds", situation, raised, one, move, other.rank >= 0.75)

    beaten = any(each.ahead for each in move.opponents)
    likely = 1 - prod(1 - each.likely for each in move.opponents)
    told = max((_told(move, each) for each in move.opponents), key=len)
    situation = f"{stage}{told}{game}{bisect(_CHANCES, likely)}/{facing}{'a' * alone}"
    if move.cost:
        yield Spot("dodges", situation, folded, (), move, beaten)
    if may_raise:
        yield Spot("pounces", situation, raised, (), move, not beaten)


def _told(move: Decision, other: Opponent) -> str:
    """What an opponent's play has said of their hand. The more it has said, the longer."""
    if not other.did:
        return UNTOLD
    return TOLD + "!" * ((other.did == RAISE) + (other.name == move.bettor))

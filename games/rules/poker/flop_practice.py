"""How practice players play games with a board: tight before the flop, and then by the odds."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

from ..engine.cards import PACK, Card
from ..engine.game import Sight
from .ranking import Class, strength

if TYPE_CHECKING:
    from .flop import FlopGame

# Of the thousand or so pairs of cards that an opponent could hold, one in this many is tried.
_SAMPLE = 23


def move(game: "FlopGame", sight: Sight) -> dict[str, Any]:
    offers: dict[str, Mapping[str, Any]] = {each["action"]: each for each in sight.prompt["offers"]}
    cost = offers["call"]["cost"] if "call" in offers else 0
    if sight.board:
        bets, calls = _after_the_flop(game, sight, cost)
    else:
        bets, calls = _before_the_flop(game, sight, cost)
    if bets and (push := offers.get("bet") or offers.get("raise")):
        size = int((sight.middle + cost) * (0.5 + sight.luck / 3))
        size -= size % game.small_blind
        amount = min(max(size, push["amount"]["min"]), push["amount"]["max"])
        return {"action": push["action"], "amount": amount}
    return {"action": "check" if not cost else "call" if calls else "fold"}


def _before_the_flop(game: "FlopGame", sight: Sight, cost: int) -> tuple[bool, bool]:
    """Whether to raise, and whether to call. The dearer it is, the better the hand must be."""
    rank, blinds = game.confidence(sight.cards) + 0.04 * sight.luck, cost / game.big_blind
    if blinds <= 1:
        return rank > 0.75, rank > 0.3 + 0.25 * blinds
    return rank > 0.96, rank > (0.65 if blinds <= 4 else 0.82 if blinds <= 15 else 0.92)


def _after_the_flop(game: "FlopGame", sight: Sight, cost: int) -> tuple[bool, bool]:
    unseen = [card for card in PACK if card not in (*sight.cards, *sight.board)]
    ahead = _share_beaten(game, sight.cards, sight.board, unseen)
    if not cost:
        return (ahead > 0.75 and sight.luck < 0.85) or sight.luck < 0.1, False
    odds = cost / (sight.middle + cost)
    # A player who bets has a better hand than average, the more so the larger the bet.
    calls = ahead ** (2 + 10 * odds) > odds or _chance_to_fill(game, sight, unseen) > odds
    return ahead > 0.95 and sight.luck < 0.6, calls


def _share_beaten(
    game: "FlopGame", hole: Sequence[Card], board: Sequence[Card], unseen: list[Card]
) -> float:
    mine = game.value(hole, board)
    others = [game.value(pair, board) for pair in list(combinations(unseen, 2))[::_SAMPLE]]
    share = sum((mine > other) + (mine == other) * 0.75 for other in others) / len(others)
    # More hole cards give an opponent more pairs to choose from.
    return float(share ** (game.hole_cards - 1))


def _chance_to_fill(game: "FlopGame", sight: Sight, unseen: list[Card]) -> float:
    """Return the chance that the next card makes a straight or flush, times 1.5 for later bets."""
    if len(sight.board) == 5 or game.value(sight.cards, sight.board)[0] >= Class.STRAIGHT:
        return 0
    boards = ([*sight.board, card] for card in unseen)
    outs = sum(game.value(sight.cards, b)[0] >= Class.STRAIGHT > strength(b)[0] for b in boards)
    return 1.5 * outs / len(unseen)

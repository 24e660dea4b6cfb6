"""Plays a PHH hand through the engine that runs the tables."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from math import inf
from typing import Any

from ..engine.cards import PACK, Card
from ..engine.errors import IllegalMove, RuleError
from ..engine.felt import Felt
from ..engine.play import Play
from ..older_rounds import as_of
from ..poker import blinds
from ..poker.flop import FlopGame
from ..poker.ranking import Strength
from ..poker.structures import FIXED_LIMIT
from ..record import Replay
from .hand import Action, Hand, read_hand, read_tables

_MOVES = ("f", "cc", "cbr")


def replay_all(text: str) -> Iterator[Replay]:
    for table in read_tables(text):
        try:
            yield replay(read_hand(table))
        except RuleError as error:
            yield Replay({"error": str(error)})


def replay(hand: Hand) -> Replay:
    """Seats are the PHH player numbers, and the result is in the file's own units.

    PHH does not say whether fixed-limit had the half-bet rule, so a hand may be legal either way.
    """
    played = _replay(hand, FlopGame.version)
    if "error" in played.result and hand.structure == FIXED_LIMIT:
        without = _replay(hand, 1)
        return without if without.result.get("move", inf) > played.result["move"] else played
    return played


def _replay(hand: Hand, version: int) -> Replay:
    holes = _holes(hand)
    stacks = dict(enumerate(hand.stacks, 1))
    game = as_of(_rules(hand, _conceding(hand, holes)), version)
    game.check_seats(stacks, len(stacks))
    # As with real cards, a hand that lacks its next card stops there, unfinished.
    play = Play(game, stacks, _deck(hand, holes), len(stacks), by_hand=True)
    board = 0
    for action in hand.actions:
        try:
            board += len(action.cards) * (action.verb == "db")
            if board > len(play.felt.board):
                raise IllegalMove("the board is dealt out of turn")
            if action.verb in _MOVES:
                _move(play, action, hand.scale, board)
        except IllegalMove as error:
            _forget_stand_ins(play.felt, holes)
            in_cents = f" (in units of 1/{hand.scale})" if hand.scale > 1 else ""
            return Replay({"error": f"{error}{in_cents}", "move": action.number}, play)
    result = play.outcome()
    if play.finished:
        _require_known_winners(play)
        result["stacks"] = {seat: _in_units(n, hand.scale) for seat, n in result["stacks"].items()}
    _forget_stand_ins(play.felt, holes)
    return Replay(result, play)


def _in_units(chips: int, scale: int) -> float:
    return chips / scale if chips % scale else chips // scale


def _move(play: Play, action: Action, scale: int, board: int) -> None:
    felt, move = play.felt, dict[str, Any](seat=action.player)
    if action.verb == "cc" and _is_idle_check(play, action.player):
        return
    prompt = felt.prompts.get(action.player)
    if prompt and board < len(felt.board):
        raise IllegalMove("the board has yet to be dealt")
    offers = {offer["action"]: offer for offer in prompt["offers"]} if prompt else {}
    if action.verb == "f":
        move["action"] = "fold"
    elif action.verb == "cc":
        move["action"] = "call" if "call" in offers else "check"
    else:
        move["action"] = "bet" if "bet" in offers else "raise"
        if offer := offers.get(move["action"]):
            move["amount"] = _over_the_bet(action, offer, scale)
    play.move(move)


def _over_the_bet(action: Action, offer: Any, scale: int) -> int:
    """Convert PHH's amount, which is the total for the street, to the size of the raise."""
    total = int(action.amount * Decimal(scale))
    least, most = (offer["over"] + offer["amount"][end] for end in ("min", "max"))
    if not least <= total <= most:
        raise IllegalMove(
            f"seat {action.player} may bet or raise to {least} to {most}, not {total}"
        )
    return int(total - offer["over"])


def _is_idle_check(play: Play, seat: int) -> bool:
    """Some programs have a player check when all the others are all-in. The engine does not ask."""
    events = [public for public, _ in play.felt.events]
    folded = {event["seat"] for event in events if event.get("action") == "fold"}
    ran_out = any(event["kind"] == "run_out" for event in events)
    spent = sum(e["amount"] for e in events if e.get("to") == "middle" and e["seat"] == seat)
    return ran_out and seat not in folded and spent < play.felt.opening[seat]


def _holes(hand: Hand) -> dict[int, list[Card]]:
    """Each player's known cards, whether they were written when dealt or when shown."""
    count = hand.game.hole_cards
    dealt: dict[int, list[Card | None]] = {seat: [] for seat in range(1, len(hand.stacks) + 1)}
    for action in hand.actions:
        if action.verb == "dh":
            dealt[action.player] += action.cards
    holes = {}
    for seat, cards in dealt.items():
        if len(cards) != count:
            raise RuleError(f"p{seat} is dealt {len(cards)} cards, not {count}")
        holes[seat] = list(filter(None, cards))
    for action in hand.actions:
        if action.verb == "sm":
            known = holes[action.player]
            known += [card for card in action.cards if card and card not in known]
            if len(known) > count:
                raise RuleError(f"p{action.player} shows cards that were not dealt to them")
    return holes


def _deck(hand: Hand, holes: dict[int, list[Card]]) -> list[Card]:
    """Unused cards stand in for the unknown ones, which never decide a pot."""
    shared = [card for action in hand.actions if action.verb == "db" for card in action.cards]
    board = list(filter(None, shared))
    if len(board) < len(shared):
        raise RuleError("a card of the board is unknown")
    known = Counter([*board, *(card for cards in holes.values() for card in cards)])
    for card, times in known.items():
        if times > 1:
            raise RuleError(f"{card} is dealt {times} times")
    spare, count = (card for card in PACK if card not in known), hand.game.hole_cards
    with suppress(StopIteration):
        full = [
            cards + [next(spare) for _ in range(count - len(cards))] for cards in holes.values()
        ]
        return [card for lap in zip(*full, strict=True) for card in lap] + board
    raise RuleError("the hand has more cards than a deck")


def _conceding(hand: Hand, holes: dict[int, list[Card]]) -> set[int]:
    """Return the seats that muck or whose cards are unknown. They lose to any shown hand."""
    mucked = {action.player for action in hand.actions if action.verb == "sm" and not action.cards}
    folded = {action.player for action in hand.actions if action.verb == "f"}
    if len(holes.keys() - folded - mucked) == 1:
        return mucked
    return mucked | {seat for seat, cards in holes.items() if len(cards) < hand.game.hole_cards}


def _forget_stand_ins(felt: Felt, holes: dict[int, list[Card]]) -> None:
    """Hide the stand-in cards, so that the commentary names only cards that are in the file."""
    for number, (event, own) in enumerate(felt.events):
        if own and "card" in own and own["card"] not in holes[event["seat"]]:
            felt.events[number] = event, None
        elif event["kind"] == "show" and len(holes[event["seat"]]) < len(event["cards"]):
            felt.events[number] = {"kind": "unseen"}, None
        elif event["kind"] == "win" and len(holes[event["seats"][0]]) < len(felt.hands[1]):
            event["hand"] = None


def _require_known_winners(play: Play) -> None:
    for event, _ in play.felt.events:
        if event["kind"] == "win" and not event["hand"] and len(event["seats"]) > 1:
            players = " and ".join(f"p{seat}" for seat in event["seats"])
            raise RuleError(f"{players} reach the showdown, and none of their hands is shown")


def _forced(hand: Hand) -> blinds.Forced:
    antes = [min(pair) for pair in zip(hand.antes, hand.stacks, strict=True)]
    if hand.trim_antes:
        antes = [min(ante, sorted(antes)[-2]) for ante in antes]
    in_turn = [seat for seat, blind in enumerate(hand.blinds, 1) if blind > 0]
    if len(hand.stacks) == 2:
        in_turn.reverse()
    # The action starts after the largest blind or straddle, and after the last of equals.
    last = max(reversed(in_turn), key=lambda seat: hand.blinds[seat - 1], default=None)
    posted = [
        (seat, blinds.BIG if seat == last else _lesser_blind(seat, in_turn), abs(blind))
        for seat, blind in enumerate(hand.blinds, 1)
        if blind
    ]
    return blinds.Forced(dict(enumerate(antes, 1)), not hand.trim_antes, posted)


def _lesser_blind(seat: int, in_turn: list[int]) -> str:
    return blinds.SMALL if seat in in_turn[:1] else blinds.ENTRY


def _rules(hand: Hand, conceding: set[int]) -> FlopGame:
    """The game, with what PHH may say and a table's terms cannot, such as a straddle."""

    class Recorded(hand.game):  # type: ignore[name-defined,misc]
        # PHH does not record the cap, and this is the highest in common use.
        max_raises = 4

        def forced_bets(self, felt: Felt, seats: list[int]) -> blinds.Forced:
            return _forced(hand)

        def bet_size(self, street: int) -> int:
            return hand.bets[street >= 2]

        def showdown_value(self, felt: Felt, seat: int) -> Strength:
            return () if seat in conceding else self.value(felt.hands[seat], felt.board)

    return Recorded(structure=hand.structure, commission_bps=0)

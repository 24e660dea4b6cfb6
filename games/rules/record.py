"""Replays a round record: one JSON object that tells a whole round."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from .engine.cards import Card, read_cards
from .engine.errors import IllegalMove, RuleError, quote, whole
from .engine.game import Game
from .engine.play import Play
from .registry import game_under


@dataclass
class Replay:
    # What `replay --json` prints.
    result: dict[str, Any]
    # As far as the round got, if it could start.
    play: Play | None = None


def replay(record: object) -> Replay:
    play, number = None, 0
    try:
        play, moves = _start(record)
        for move in moves:
            number += 1
            if not isinstance(move, dict):
                raise IllegalMove(f"a move must be an object, not {quote(move)}")
            play.move(move)
    except IllegalMove as error:
        return Replay({"error": str(error), "move": number}, play)
    except RuleError as error:
        return Replay({"error": str(error)}, play)
    return Replay(play.outcome(), play)


def _start(record: object) -> tuple[Play, list[object]]:
    if not isinstance(record, dict):
        raise RuleError(f"a record must be an object, not {quote(record)}")
    for key in ("game", "seats"):
        if key not in record:
            raise RuleError(f"the record has no {key}")
    game = game_under(record["game"], record.get("terms", {}), record.get("game_version"))
    stacks = _stacks(record["seats"])
    button = None
    if game.is_poker:
        if "button" not in record:
            raise RuleError("the record has no button")
        button = whole(record["button"], "button", 1)
    game.check_seats(stacks, button)
    deck = _deck(game, len(stacks), record.get("deck", ""))
    moves = record.get("moves", [])
    if not isinstance(moves, list):
        raise RuleError(f"moves must be a list, not {quote(moves)}")
    by_hand, posts = "by_hand" in record, posts_of(record["seats"])
    return Play(game, stacks, deck, button, by_hand=by_hand, posts=posts), moves


def posts_of(seats: list[dict[str, Any]]) -> dict[int, str]:
    """The blinds that a record's seats name."""
    return {seat["seat"]: seat["posts"] for seat in seats if seat.get("posts") is not None}


def _stacks(seats: object) -> dict[int, int]:
    if not isinstance(seats, list) or not all(isinstance(seat, dict) for seat in seats):
        raise RuleError('seats must be a list such as [{"seat": 1, "stack": 5000}]')
    stacks: dict[int, int] = {}
    for seat in seats:
        number = whole(seat.get("seat"), "a seat's number", 1)
        if number in stacks:
            raise RuleError(f"seat {number} is listed twice")
        stacks[number] = whole(seat.get("stack"), f"the stack of seat {number}")
    return stacks


def _deck(game: Game, players: int, typed: object) -> list[Card]:
    deck = read_cards(typed, "the deck")
    allowed = Counter(game.deck(players))
    for card, count in Counter(deck).items():
        if not allowed[card]:
            raise RuleError(f"the deck holds {card}, which {game.title} does not use")
        if count > allowed[card]:
            raise RuleError(
                f"the deck holds {card} {count} times; this round's deck has {allowed[card]}"
            )
    return deck

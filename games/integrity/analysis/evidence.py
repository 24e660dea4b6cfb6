"""What one round adds to the sums."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any
from unicodedata import normalize

from ...rules import record as records
from ...rules.engine.cards import read_cards
from ...rules.engine.errors import RuleError, quote
from ...rules.engine.felt import Felt
from ...rules.phh import playing
from ...rules.phh.hand import read_hand
from ...rules.registry import GAMES, game_under
from . import pace
from .decisions import RAISE, Decision, decisions
from .keys import key_of
from .spots import Spot, spots

_UNFINISHED = ("live", "void", "unplayed")


@dataclass
class Evidence:
    # The record's `id`, or else its place in its file.
    round: Any
    # What each player won or lost.
    nets: dict[str, float]
    spots: list[Spot]
    # How many moves each made, and how many of those were bets or raises.
    moves: dict[str, tuple[int, int]]
    turns: list[pace.Turn] = field(default_factory=list)
    # The chips in one unit of `nets`, which is not 1 only where a PHH hand writes cents.
    scale: int = 1

    @property
    def keys(self) -> list[str]:
        """Those of its players, and then of their pairs."""
        return [*map(key_of, self.nets), *(key_of(*two) for two in combinations(self.nets, 2))]

    @property
    def flows(self) -> list[tuple[str, str, float]]:
        """Who lost how much to whom. Each loss is shared as the winnings were."""
        won = {name: net for name, net in self.nets.items() if net > 0}
        return [
            (loser, winner, -lost * gain / sum(won.values()))
            for loser, lost in self.nets.items()
            for winner, gain in won.items()
            if lost < 0
        ]


def weigh(record: object, place: object = None) -> Evidence | None:
    """None for a round that is void, unfinished or against the house. A record that cannot be
    played raises `RuleError`."""
    if not isinstance(record, dict):
        raise RuleError(f"a record must be an object, not {quote(record)}")
    game = GAMES.get(str(record.get("game")))
    if (game and not game.is_poker) or record.get("void") or record.get("status") in _UNFINISHED:
        return None
    if not (felt := _finished(records.replay(record), "move")):
        return None
    names = _named({seat["seat"]: seat.get("name") for seat in record["seats"]}, "seat {}")
    rules = game_under(record["game"], record.get("terms", {}))
    least_bet = getattr(rules, "big_blind", None) or getattr(rules, "min_bet", 1)
    made = decisions(rules, felt, names, names, read_cards(record["deck"], "the deck"))
    label = record["id"] if isinstance(record.get("id"), int | str) else place
    evidence = _evidence(label, rules.key, felt, names, list(made), least_bet)
    evidence.turns = list(pace.turns(record.get("moves", []), names))
    return evidence


def weigh_hand(table: Any, place: object = None) -> Evidence | None:
    """The same for a PHH hand. Cards count only if written as they were dealt: which hands get
    shown depends on the play, so those would be no fair sample."""
    hand = read_hand(table)
    players = table.get("players")
    if not isinstance(players, list) or len(players) != len(hand.stacks):
        raise RuleError("the hand needs players, a list with a name for each starting stack")
    names = _named(dict(enumerate(players, 1)), "p{}")
    if not (felt := _finished(playing.replay(hand), "action")):
        return None
    hidden = {each.player for each in hand.actions if each.verb == "dh" and None in each.cards}
    made = decisions(hand.game(), felt, names, names.keys() - hidden)
    return _evidence(place, hand.game.key, felt, names, list(made), hand.bets[0], hand.scale)


def _finished(replayed: records.Replay, step: str) -> Felt | None:
    if error := replayed.result.get("error"):
        where = f"{step} {replayed.result['move']}: " if "move" in replayed.result else ""
        raise RuleError(where + error)
    return replayed.play.felt if replayed.play and replayed.play.finished else None


def _named(given: dict[int, Any], seat: str) -> dict[int, str]:
    seats: dict[str, int] = {}
    for number, name in given.items():
        if not isinstance(name, str) or not name.strip():
            fault = "has no name" if name is None else f"needs a name, not {quote(name)}"
            raise RuleError(f"{seat.format(number)} {fault}")
        name = normalize("NFC", name.strip())  # An accent may be saved as a character of its own.
        if name in seats:
            raise RuleError(f"{quote(name)} has two seats")
        seats[name] = number
    return {number: name for name, number in seats.items()}


def _evidence(
    label: Any,
    game: str,
    felt: Felt,
    names: dict[int, str],
    made: list[Decision],
    least_bet: int,
    scale: int = 1,
) -> Evidence:
    nets = {name: (felt.stacks[seat] - felt.opening[seat]) / scale for seat, name in names.items()}
    found = spots(game[:2], list(nets), least_bet, made)
    return Evidence(label, nets, list(found), count_moves(made), scale=scale)


def count_moves(made: list[Decision]) -> dict[str, tuple[int, int]]:
    moves = Counter(each.player for each in made)
    raises = Counter(each.player for each in made if each.action == RAISE)
    return {name: (moves[name], raises[name]) for name in moves}

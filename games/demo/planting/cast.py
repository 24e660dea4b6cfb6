"""A table's simulated players, and the rounds that they play."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import count
from random import Random
from typing import Any, NamedTuple

from ...rules.engine.felt import Felt
from ...rules.engine.play import Play
from .cheats import CHEATS
from .scene import Move, Scene
from .styles import COVERS, UNSEEN, Player, Reputations


class Plot(NamedTuple):
    # A key of `CHEATS`, or None for an honest table.
    cheat: str | None = None
    subtle: bool = False
    # The index of the cheat's trick, modulo the number of tricks.
    trick: int = 0
    # How many take part, if not the usual number.
    players: int = 0
    # The honest rounds that come first.
    after: int = 0


class Cast:
    """A table's simulated players, who keep their seats throughout."""

    def __init__(
        self, seats: Sequence[int], plot: Plot, luck: Random, styles: Mapping[str, Player] = UNSEEN
    ) -> None:
        self.plot, self._luck, self._known, self._rounds = plot, luck, Reputations(), 0
        self._cheat = CHEATS[plot.cheat] if plot.cheat else None
        self.team = luck.sample(seats, plot.players or self._cheat.players) if self._cheat else []
        covers = sorted(COVERS & styles.keys())
        self.seat(
            {seat: luck.choice(covers if seat in self.team else sorted(styles)) for seat in seats},
            styles,
        )

    def seat(self, chosen: dict[int, str], styles: Mapping[str, Player]) -> None:
        """Give each seat its style, by name."""
        self.styles = chosen
        self._players = {seat: copy(styles[name]) for seat, name in chosen.items()}

    def start_round(self, game: Any) -> None:
        self._scene, self._rounds = Scene(game), self._rounds + 1
        share = self._cheat.subtle if self._cheat and self.plot.subtle else 1
        self._cheating = self._rounds > self.plot.after and self._luck.random() < share

    def move(self, felt: Felt) -> Move:
        """Return the move of the seat whose turn it is."""
        scene = self._scene
        scene.follow(felt)
        move = self._players[scene.seat](scene, self._known, self._luck)
        if self._cheat and self._cheating and scene.seat in self.team:
            trick = self._cheat.tricks[self.plot.trick % len(self._cheat.tricks)]
            move = trick(scene, self.team, move) or move
        self._known.note(scene.seat, move)
        return {"seat": scene.seat, **move}


def records(
    game: Any, cast: Cast, luck: Random, name: str = "player{}"
) -> Iterator[dict[str, Any]]:
    """Yield round records endlessly, with no database. Short stacks buy in again, and large ones
    take chips off. A player's `name` is made from their seat."""
    seats, buy_in = sorted(cast.styles), game.usual_buy_ins[1]
    stacks = dict.fromkeys(seats, buy_in)
    for number in count(1):
        stacks = {seat: had if had > buy_in // 3 else buy_in for seat, had in stacks.items()}
        deck, button = game.deck(len(seats)), seats[number % len(seats)]
        luck.shuffle(deck)
        play, moves = Play(game, stacks, deck, button), []
        cast.start_round(game)
        while not play.finished:
            moves.append(play.move(cast.move(play.felt)).for_record())
        yield {
            "id": number,
            "game": game.key,
            "terms": game.terms,
            "seats": [{"seat": n, "stack": stacks[n], "name": name.format(n)} for n in seats],
            "button": button,
            "deck": " ".join(deck),
            "moves": moves,
        }
        stacks = {seat: min(has, 3 * buy_in) for seat, has in play.felt.stacks.items()}

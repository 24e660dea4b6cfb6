"""Runs one round of a game, move by move."""

from collections.abc import Iterable, Mapping
from typing import Any

from .cards import Card
from .errors import DeckRanOut, IllegalMove, RuleError, quote
from .felt import Felt
from .game import Game
from .prompts import Move, answer


class Play:
    """One round in progress.

    With `by_hand`, the deck is the real cards read so far. A game that needs another stops with
    `next_card` set. To go on, make a new `Play` whose deck includes that card.
    """

    def __init__(
        self,
        game: Game,
        stacks: dict[int, int],
        deck: Iterable[Card],
        button: int | None = None,
        *,
        by_hand: bool = False,
        posts: Mapping[int, str] | None = None,
    ) -> None:
        game.check_seats(stacks, button)
        self.felt = Felt(stacks, deck, button, game.wilds, game.stake_kinds, posts)
        self._fields = game.move_fields
        self.finished, self._by_hand = False, by_hand
        self.next_card: dict[str, int] | None = None
        self._flow = game.play(self.felt)
        self._resume(None)

    @property
    def waiting(self) -> list[int]:
        return sorted(self.felt.prompts)

    def move(self, asked: Mapping[str, Any]) -> Move:
        """Play a move written as in a round record. An illegal move changes nothing."""
        if self.finished:
            raise IllegalMove("the round has already ended")
        if self.next_card:
            raise IllegalMove("the round is waiting for a card")
        seat = asked.get("seat")
        if type(seat) is not int:
            raise IllegalMove(f"a move's seat must be a whole number, not {quote(seat)}")
        felt = self.felt
        prompt = felt.prompts.get(seat)
        if prompt is None:
            waiting = ", ".join(map(str, self.waiting))
            raise IllegalMove(f"seat {quote(seat)} is not asked to move; waiting for {waiting}")
        move = answer(prompt, asked, self._fields)
        del felt.prompts[seat]
        public = {
            "kind": "move",
            "seat": seat,
            "action": move.action,
            "amount": move.amount,
            "timed_out": move.timed_out,
        }
        echoed = [field.name for field in self._fields if field.echoed]
        private = {name: move.fields[name] for name in echoed if name in move.fields}
        felt.events.append((public, private or None))
        self._resume(move)
        return move

    def outcome(self) -> dict[str, Any]:
        felt = self.felt
        if not self.finished:
            return {"finished": False, "waiting": self.waiting}
        return {
            "finished": True,
            "stacks": {str(seat): stack for seat, stack in felt.stacks.items()},
            "commission": felt.commission,
            "house": felt.house,
        }

    def _resume(self, move: Move | None) -> None:
        try:
            self._flow.send(move)  # type: ignore[arg-type]  # None starts it.
        except DeckRanOut as short:
            if not self._by_hand:
                raise
            if self.felt.settling:
                raise RuleError(
                    "a game may not wait for a card once it has begun to settle"
                ) from None
            self.next_card = short.wanted
            self.felt.prompts.clear()
        except StopIteration:
            self.finished = True
            if self.felt.middle:
                raise ArithmeticError("the round ended with chips in the middle") from None
        else:
            if not self.felt.prompts:
                raise RuleError("the game waits for a move, but has asked nobody for one")

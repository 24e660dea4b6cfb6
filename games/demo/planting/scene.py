"""A round as a simulated player finds it on their turn. Only cheats look at others' cards."""

from collections import Counter
from typing import Any

from ...integrity.analysis.hands import Hands
from ...rules.engine.felt import Felt

Move = dict[str, Any]


class Scene:
    def __init__(self, game: Any) -> None:
        self.game = game
        self.least_bet: int = getattr(game, "big_blind", None) or game.min_bet
        self.folded: set[int] = set()
        # Each seat's bets and raises in the round, and all those of this betting round in turn.
        self.raises: Counter[int] = Counter()
        self.bettors: list[int] = []
        self._read = 0
        self._hands: Hands | None = None

    def follow(self, felt: Felt) -> None:
        """Catch up with the round, to the seat that is asked."""
        for event, _ in felt.events[self._read :]:
            if event["kind"] == "card":
                self._hands, self.bettors = None, []
            elif event["kind"] == "move" and event["action"] == "fold":
                self.folded.add(event["seat"])
            elif event["kind"] == "move" and event["amount"]:
                self.raises[event["seat"]] += 1
                self.bettors.append(event["seat"])
        self.felt, self._read = felt, len(felt.events)
        ((self.seat, self.prompt),) = felt.prompts.items()
        self.opponents = [seat for seat in felt.stacks if seat not in (self.seat, *self.folded)]
        self._offers: dict[str, Any] = {offer["action"]: offer for offer in self.prompt["offers"]}
        self.cost: int = self.prompt["offers"][1].get("cost", 0)
        self.price = self.cost / (felt.middle + self.cost) if self.cost else 0
        self.bettor = self.bettors[-1] if self.bettors else None

    @property
    def hands(self) -> Hands:
        if self._hands is None:
            held = {seat: self.felt.hands[seat] for seat in (self.seat, *self.opponents)}
            shown = {seat: self.felt.showing[seat] for seat in self.felt.stacks}
            self._hands = Hands(self.game, held, shown, self.felt.board)
        return self._hands

    def is_behind(self, other: int) -> bool:
        return bool(self.hands.values[other] > self.hands.values[self.seat])

    def stay(self) -> Move:
        """Check or call."""
        return {"action": self.prompt["offers"][1]["action"]}

    def give_up(self) -> Move:
        return {"action": "fold"} if self.cost else self.stay()

    def push(self, pots: float) -> Move:
        """Bet or raise as near to this many pots as is allowed, or else stay."""
        if not (offer := self._offers.get("bet") or self._offers.get("raise")):
            return self.stay()
        size = max(int(pots * (self.felt.middle + self.cost)), offer["amount"]["min"])
        return {"action": offer["action"], "amount": min(size, offer["amount"]["max"])}

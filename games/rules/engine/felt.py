"""The felt holds a round's cards and chips, and writes down all that happens to them."""

from collections.abc import Container, Generator, Iterable
from typing import Any

from .cards import Card
from .errors import RuleError
from .prompts import Clock, Move, Offer, Prompt

HOUSE = 0  # The "seat" of the house hand.

Part = dict[str, Any]
# What everybody is told, and what only the player in the event's seat is told.
# Both are plain JSON, so that a stored event compares equal to a replayed one.
Event = tuple[Part, Part | None]
# A game, or part of one: it yields to wait, and is sent the next move.
Flow = Generator[None, Move, None]


class Felt:
    def __init__(
        self,
        stacks: dict[int, int],
        deck: Iterable[Card],
        button: int | None,
        wilds: Container[Card],
    ) -> None:
        self.opening = dict(sorted(stacks.items()))
        self.stacks = self.opening.copy()
        self.button = button
        self.middle = self.house = self.commission = 0
        self.hands: dict[int, list[Card]] = {seat: [] for seat in (HOUSE, *stacks)}
        self.showing: dict[int, list[Card]] = {seat: [] for seat in self.hands}
        self.prompts: dict[int, Prompt] = {}
        self.events: list[Event] = []
        self.dealt: list[Card] = []
        # The seat that each of those went to.
        self._holders: list[int] = []
        self._deck = iter(deck)
        self._wilds = wilds
        self._asked = 0

    def announce(self, kind: str, **details: Any) -> None:
        details["kind"] = kind
        self.events.append((details, None))

    # Cards

    def deal(self, seat: int, *, up: bool = False) -> Card:
        position = len(self.dealt)
        card = next(self._deck, None)
        if card is None:
            raise RuleError(f"the deck runs out after {position} cards")
        self.dealt.append(card)
        self.hands[seat].append(card)
        self._holders.append(seat)
        wild = card in self._wilds
        if up:
            self.showing[seat].append(card)
            public = {
                "kind": "card",
                "seat": seat,
                "position": position,
                "card": card,
                "wild": wild,
            }
            self.events.append((public, None))
        else:
            public = {"kind": "card", "seat": seat, "position": position}
            self.events.append((public, None if seat == HOUSE else {"card": card, "wild": wild}))
        return card

    def show(self, seat: int, hand: Part) -> None:
        """Turn a seat's cards face up, with what they make."""
        cards = [
            {"position": position, "card": card, "wild": card in self._wilds}
            for position, card in enumerate(self.dealt)
            if self._holders[position] == seat
        ]
        self.announce("show", seat=seat, cards=cards, hand=hand)

    # Questions

    def offer(
        self,
        seat: int,
        offers: list[Offer],
        default: str,
        clock: Clock = "decide",
        barred: dict[str, str] | None = None,
    ) -> None:
        """Ask a seat without waiting, so that several seats can be asked at once."""
        self._asked += 1
        prompt: Prompt = {
            "id": self._asked,
            "seat": seat,
            "clock": clock,
            "offers": offers,
            "default": default,
            "barred": barred or {},
        }
        self.prompts[seat] = prompt
        self.events.append(({"kind": "ask", "seat": seat, "clock": clock}, {"prompt": prompt}))

    # Chips

    def stake(self, seat: int, kind: str, amount: int) -> None:
        self._chips(kind, seat, amount, "stack", "middle")
        self.stacks[seat] -= amount
        self.middle += amount

    def refund(self, seat: int, amount: int, note: str) -> None:
        """Hand a stake back: it was uncalled, it pushed, or it won against the house."""
        self._from_middle("refund", seat, amount, note)

    def pay_from_pot(self, seat: int, amount: int, pot: str) -> None:
        self._from_middle("payout", seat, amount, pot)

    def pay_from_house(self, seat: int, amount: int, wager: str) -> None:
        self._chips("payout", seat, amount, "house", "stack", wager)
        self.house -= amount
        self.stacks[seat] += amount

    def collect(self, seat: int, amount: int, wager: str) -> None:
        """The house takes a stake that lost."""
        self._chips("collect", seat, amount, "middle", "house", wager)
        self.middle -= amount
        self.house += amount

    def take_commission(self, seat: int, amount: int) -> None:
        self._chips("commission", seat, amount, "stack", "commission")
        self.stacks[seat] -= amount
        self.commission += amount

    def explain(self, seat: int, lines: list[tuple[str, int]]) -> None:
        """Give the sum behind a seat's result. It must come to what the chips did."""
        net = self.stacks[seat] - self.opening[seat]
        total, shown = 0, []
        for label, amount in lines:
            total += amount
            shown.append({"label": label, "amount": amount})
        if total != net:
            raise ArithmeticError(f"the sum for seat {seat} does not match its chips")
        self.events.append(({"kind": "result", "seat": seat, "sum": shown, "net": net}, None))

    def _from_middle(self, kind: str, seat: int, amount: int, note: str) -> None:
        self._chips(kind, seat, amount, "middle", "stack", note)
        self.middle -= amount
        self.stacks[seat] += amount

    def _chips(
        self, kind: str, seat: int, amount: int, source: str, destination: str, note: str = ""
    ) -> None:
        if amount < 0 or (source == "stack" and amount > self.stacks[seat]):
            raise ArithmeticError(f"seat {seat} cannot move {amount} as {kind}")
        if amount:
            event = {
                "kind": "chips",
                "seat": seat,
                "transfer": kind,
                "amount": amount,
                "from": source,
                "to": destination,
                "note": note,
            }
            self.events.append((event, None))

"""The chips that poker players put in: antes and betting rounds."""

from dataclasses import dataclass, field
from typing import Any

from ..engine.felt import Felt, Flow
from ..engine.phrases import Fact, Phrase
from ..engine.prompts import Move
from .pots import Pot, make_pots

_OWES = Phrase("barred.owes", "owes {owed:money} and cannot check")
_NO_CHIPS = Phrase("barred.no_chips", "has no chips beyond the call and cannot raise")
_CAPPED = Phrase("barred.capped", "has met the cap on raises and cannot raise")
_NOT_REOPENED = Phrase(
    "barred.not_reopened", "has acted, faces only a short all-in, and cannot raise"
)
_NO_OPPONENT = Phrase(
    "barred.no_opponent", "has no opponent who could put in more and cannot raise"
)


@dataclass
class _Street:
    """One betting round, as far as it has gone."""

    put: dict[int, int]
    acted: set[int] = field(default_factory=set)
    # The most that anyone has put in.
    bet: int = 0
    # The bet and the raises that were no less than the minimum.
    full_bets: int = 0

    def owed(self, seat: int) -> int:
        return self.bet - self.put[seat]


class Betting:
    """One round's players and stakes. Creating it takes the antes."""

    def __init__(
        self, felt: Felt, ante: int, min_bet: int, max_bet: int, max_raises: int | None
    ) -> None:
        self.felt = felt
        self.min_bet, self.max_bet, self.max_raises = min_bet, max_bet, max_raises
        seats = list(felt.stacks)
        left = seats.index(felt.button or 0) + 1
        # Those who have not folded, clockwise from the button's left.
        self.live = seats[left:] + seats[:left]
        self.stakes = dict.fromkeys(self.live, ante)
        self.extras: list[Pot] = []
        for seat in self.live:
            felt.stake(seat, "ante", ante)
        self.announce_pots()

    @property
    def contested(self) -> bool:
        return len(self.live) > 1

    def others_with_chips(self, seat: int) -> list[int]:
        stacks = self.felt.stacks
        return [other for other in self.live if other != seat and stacks[other]]

    def pots(self) -> list[Pot]:
        if len(self.live) == 1 and self.felt.middle:
            return [Pot(self.felt.middle, tuple(self.live))]
        return make_pots(self.stakes, self.extras, self.live)

    def announce_pots(self) -> None:
        pots = [{"amount": pot.amount, "seats": list(pot.seats)} for pot in self.pots()]
        self.felt.announce("pots", pots=pots)

    def round_from(self, opener: int) -> Flow:
        """One betting round, clockwise from the opener until nobody is left to ask."""
        to_ask = self._clockwise_from(opener)
        street = _Street(dict.fromkeys(to_ask, 0))
        while to_ask and self.contested:
            seat = to_ask.pop(0)
            if self.felt.stacks[seat] and (street.owed(seat) or self.others_with_chips(seat)):
                self._ask(seat, street)
                move = yield
                self._take(move, street)
                if move.amount:  # A bet or a raise, which all the others must answer.
                    to_ask = self._clockwise_from(seat)[1:]
        self._gather(street.put)
        self.announce_pots()

    def _clockwise_from(self, seat: int) -> list[int]:
        place = self.live.index(seat)
        return self.live[place:] + self.live[:place]

    def _ask(self, seat: int, street: _Street) -> None:
        owed, stack = street.owed(seat), self.felt.stacks[seat]
        offers: list[dict[str, Any]] = [{"action": "fold"}]
        barred = {}
        if owed:
            offers.append({"action": "call", "cost": min(owed, stack)})
            barred["check"] = _OWES(owed=owed)
        else:
            offers.append({"action": "check"})
        if owed and (why := self._why_no_raise(seat, street)):
            barred["raise"] = why
        else:
            most = min(self.max_bet, stack - owed)
            size = {"min": min(self.min_bet, most), "max": most}
            offers.append({"action": "raise" if owed else "bet", "cost": owed, "amount": size})
        self.felt.offer(seat, offers, "fold" if owed else "check", barred=barred)

    def _why_no_raise(self, seat: int, street: _Street) -> Fact | None:
        stacks, owed = self.felt.stacks, street.owed(seat)
        if stacks[seat] <= owed:
            return _NO_CHIPS()
        if self.max_raises is not None and street.full_bets > self.max_raises:
            return _CAPPED()
        if seat in street.acted and owed < self.min_bet:
            return _NOT_REOPENED()
        if all(stacks[other] <= street.owed(other) for other in self.live if other != seat):
            return _NO_OPPONENT()
        return None

    def _take(self, move: Move, street: _Street) -> None:
        seat = move.seat
        street.acted.add(seat)
        if move.action == "fold":
            self.live.remove(seat)
        elif move.action != "check":
            chips = min(street.owed(seat) + move.amount, self.felt.stacks[seat])
            self.felt.stake(seat, move.action, chips)
            street.put[seat] += chips
            street.bet += move.amount
            street.full_bets += move.amount >= self.min_bet

    def _gather(self, put: dict[int, int]) -> None:
        """Return uncalled chips, and add the rest to the stakes."""
        *_, second, most = sorted([0, *put.values()])
        if uncalled := most - second:
            first = max(put, key=put.__getitem__)
            self.felt.announce("uncalled", seat=first, amount=uncalled)
            self.felt.refund(first, uncalled, "uncalled")
            put[first] -= uncalled
        for seat, chips in put.items():
            self.stakes[seat] += chips

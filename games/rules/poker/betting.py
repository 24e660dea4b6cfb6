"""The chips that poker players put in: antes and betting rounds."""

from ..engine.felt import Felt, Flow
from ..engine.prompts import Offer
from .pots import Pot, make_pots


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
        return make_pots(self.stakes, self.extras, self.live)

    def announce_pots(self) -> None:
        pots = [{"amount": pot.amount, "seats": list(pot.seats)} for pot in self.pots()]
        self.felt.announce("pots", pots=pots)

    def round_from(self, opener: int) -> Flow:
        """One betting round, clockwise from the opener until nobody is left to ask."""
        felt = self.felt
        start = self.live.index(opener)
        order = self.live[start:] + self.live[:start]
        put = dict.fromkeys(order, 0)
        acted: set[int] = set()
        bet = full_bets = skipped = turn = 0
        while self.contested and skipped < len(order):
            seat = order[turn % len(order)]
            turn += 1
            owed = bet - put[seat]
            can_act = seat in self.live and felt.stacks[seat]
            if not (can_act and (owed or (seat not in acted and self.others_with_chips(seat)))):
                skipped += 1
                continue
            skipped = 0
            no_raise = self._why_no_raise(seat, put, bet, seat in acted, full_bets) if bet else ""
            self._ask(seat, owed, no_raise)
            move = yield
            acted.add(seat)
            if move.action == "fold":
                self.live.remove(seat)
            elif move.action != "check":
                chips = min(owed + move.amount, felt.stacks[seat])
                felt.stake(seat, move.action, chips)
                put[seat] += chips
                bet += move.amount
                full_bets += move.amount >= self.min_bet
        self._gather(put)

    def _why_no_raise(
        self, seat: int, put: dict[int, int], bet: int, acted: bool, full_bets: int
    ) -> str:
        stacks, owed = self.felt.stacks, bet - put[seat]
        if stacks[seat] <= owed:
            return "has no chips beyond the call"
        if self.max_raises is not None and full_bets > self.max_raises:
            return "has met the cap on raises"
        if acted and owed < self.min_bet:
            return "has acted, faces only a short all-in,"
        for other in self.live:
            if other != seat and put[other] + stacks[other] > bet:
                return ""
        return "has no opponent who could put in more"

    def _ask(self, seat: int, owed: int, no_raise: str) -> None:
        stack = self.felt.stacks[seat]
        offers: list[Offer] = [{"action": "fold"}]
        if owed:
            offers.append({"action": "call", "cost": min(owed, stack)})
            barred = {"check": f"owes {owed} and cannot check"}
        else:
            offers.append({"action": "check"})
            barred = {}
        if no_raise:
            barred["raise"] = f"{no_raise} and cannot raise"
        else:
            free = stack - owed
            offers.append(
                {
                    "action": "raise" if owed else "bet",
                    "cost": owed,
                    "amount": {"min": min(self.min_bet, free), "max": min(self.max_bet, free)},
                }
            )
        self.felt.offer(seat, offers, "fold" if owed else "check", barred=barred)

    def _gather(self, put: dict[int, int]) -> None:
        """Return uncalled chips, and add the rest to the stakes."""
        second, first = sorted(put, key=put.__getitem__)[-2:]
        if uncalled := put[first] - put[second]:
            self.felt.announce("uncalled", seat=first, amount=uncalled)
            self.felt.refund(first, uncalled, "uncalled")
            put[first] -= uncalled
        for seat, chips in put.items():
            self.stakes[seat] += chips
        self.announce_pots()

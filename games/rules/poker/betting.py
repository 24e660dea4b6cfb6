"""The chips that poker players put in: antes and betting rounds."""

from functools import lru_cache

from ..engine.felt import Felt, Flow
from ..engine.prompts import Offer, Range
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
        if len(self.live) == 1 and self.felt.middle:
            return [Pot(self.felt.middle, tuple(self.live))]
        return make_pots(self.stakes, self.extras, self.live)

    def announce_pots(self) -> None:
        felt = self.felt
        if felt.middle and all(felt.stacks.values()):  # Only an all-in makes a side pot.
            pots = [{"amount": felt.middle, "seats": self.live.copy()}]
        else:
            pots = [{"amount": pot.amount, "seats": list(pot.seats)} for pot in self.pots()]
        felt.announce("pots", pots=pots)

    def round_from(self, opener: int) -> Flow:
        """One betting round, clockwise from the opener until nobody is left to ask."""
        felt, live, stacks = self.felt, self.live, self.felt.stacks
        min_bet, max_bet = self.min_bet, self.max_bet
        start = live.index(opener)
        to_ask = live[start:] + live[:start]
        put = dict.fromkeys(to_ask, 0)
        acted: set[int] = set()
        bet = full_bets = 0
        # Whoever owes nothing is asked before any chip moves, so this holds for them.
        nobody_all_in = all(stacks.values())
        while to_ask and len(live) > 1:
            seat = to_ask.pop(0)
            owed, stack = bet - put[seat], stacks[seat]
            if not stack or not (owed or nobody_all_in or self.others_with_chips(seat)):
                continue
            no_raise = self._why_no_raise(seat, put, bet, seat in acted, full_bets) if bet else ""
            reach = owed + max_bet
            offers, barred = _choices(owed, stack if stack < reach else reach, min_bet, no_raise)
            felt.offer(seat, offers, "fold" if owed else "check", "decide", barred)
            move = yield
            acted.add(seat)
            action, more = move.action, move.amount
            if action == "fold":
                live.remove(seat)
            elif action != "check":
                chips = owed + more if owed < stack else stack
                felt.stake(seat, action, chips)
                put[seat] += chips
            if more:
                bet += more
                full_bets += more >= min_bet
                place = live.index(seat)
                to_ask = live[place + 1 :] + live[:place]
        if bet:
            self._gather(put)
        self.announce_pots()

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

    def _gather(self, put: dict[int, int]) -> None:
        """Return uncalled chips, and add the rest to the stakes."""
        second, most = sorted(put.values())[-2:]
        if uncalled := most - second:
            first = max(put, key=put.__getitem__)
            self.felt.announce("uncalled", seat=first, amount=uncalled)
            self.felt.refund(first, uncalled, "uncalled")
            put[first] -= uncalled
        for seat, chips in put.items():
            self.stakes[seat] += chips


# The same few choices come up turn after turn. Prompts share them, so nothing may edit an offer.
@lru_cache(maxsize=1024)
def _choices(
    owed: int, most: int, min_bet: int, no_raise: str
) -> tuple[list[Offer], dict[str, str]]:
    """What is on offer and what is barred, for a player who could put in `most`."""
    offers: list[Offer] = [{"action": "fold"}]
    barred = {}
    if owed:
        offers.append({"action": "call", "cost": min(owed, most)})
        barred["check"] = f"owes {owed} and cannot check"
    else:
        offers.append({"action": "check"})
    if no_raise:
        barred["raise"] = f"{no_raise} and cannot raise"
    else:
        size: Range = {"min": min(min_bet, most - owed), "max": most - owed}
        offers.append({"action": "raise" if owed else "bet", "cost": owed, "amount": size})
    return offers, barred

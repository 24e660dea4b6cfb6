"""The base of games in which players play each other and the house takes a commission."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..engine.cards import Card
from ..engine.errors import RuleError
from ..engine.felt import Felt, Flow, Part
from ..engine.game import Game, Sight
from ..engine.language import mark, say, say_count, sentence
from ..engine.phrases import Fact, Phrase
from ..engine.sheet import Money, Section
from ..engine.terms import commission_term, percent, term
from ..engine.wagers import COMMISSION
from .betting import Betting
from .pots import share, which_pot
from .ranking import Strength, deciding_card, read_hand

_PUT_IN = Phrase("sum.put_in", "Put in")
_WINS = Phrase("sum.wins_pot", "Wins {pot}")
_CAPPED = Phrase("sum.commission_capped", "Commission, capped at {cap:money} a round")
_SHARES = Phrase("sum.shares_pot", "Shares {pot}")


@dataclass(frozen=True)
class Poker(Game):
    is_poker = True
    min_players = 2

    ante: int = term("Ante", "money", 100)
    min_bet: int = term("Minimum bet", "money", 100)
    max_bet: int = term("Maximum bet", "money", 200)
    max_raises: int | None = term("Raises a betting round", "number", 4, least=0, null="no cap")
    commission_bps: int = commission_term()
    commission_cap: int | None = term("Commission cap", "money", 500, least=0, null="no cap")

    @abstractmethod
    def deal_and_bet(self, felt: Felt, betting: Betting) -> Flow:
        """All that lies between the antes and the showdown."""

    @abstractmethod
    def strength(self, cards: Sequence[Card]) -> Strength: ...

    @abstractmethod
    def confidence(self, cards: Sequence[Card]) -> float:
        """Roughly how likely these cards are to win, from 0 to 1, for practice players."""

    def play(self, felt: Felt) -> Flow:
        betting = Betting(felt, self.ante, self.min_bet, self.max_bet, self.max_raises)
        yield from self.deal_and_bet(felt, betting)
        self._settle(felt, betting)

    def _settle(self, felt: Felt, betting: Betting) -> None:
        values: dict[int, Strength] = dict.fromkeys(betting.live, ())
        names = {}
        for seat in betting.live if betting.contested else ():
            values[seat] = self.strength([*felt.hands[seat], *felt.board])
            hand = self.read_hand(felt.hands[seat], felt.board)
            names[seat] = hand["words"]
            felt.show(seat, hand)

        sums = {seat: [(_PUT_IN(), felt.stacks[seat] - had)] for seat, had in felt.opening.items()}
        rate = self.commission_bps if felt.middle > self.ante * len(felt.stacks) else 0
        pots = betting.pots()
        for index, pot in enumerate(pots):
            name, best = which_pot(index, len(pots)), max(values[seat] for seat in pot.seats)
            winners = [seat for seat in pot.seats if values[seat] == best]
            losers = sorted(
                set(pot.seats) - set(winners), key=lambda s: (values[s], s), reverse=True
            )
            beats = [
                {"seat": seat, "why": why}
                for seat in losers
                if (why := deciding_card(best, values[seat]))
            ]
            won = {"amount": pot.amount, "seats": winners, "hand": names.get(winners[0])}
            felt.announce("win", pot=name, **won, beats=beats)
            commission, label = self._commission(felt, pot.amount, rate)
            # The pot is paid gross, so each winner's commission is the gap between two shares.
            shares = share(pot.amount, len(winners)), share(pot.amount - commission, len(winners))
            for seat, gross, net in zip(winners, *shares, strict=True):
                felt.pay_from_pot(seat, gross, name)
                felt.take_commission(seat, gross - net)
                sums[seat].append(((_SHARES if len(winners) > 1 else _WINS)(pot=name), gross))
                if gross > net:
                    sums[seat].append((label, net - gross))
        for seat, lines in sums.items():
            felt.explain(seat, lines)

    def _commission(self, felt: Felt, pot: int, rate: int) -> tuple[int, Fact]:
        """What one pot pays, and its line in the sum."""
        due, cap = pot * rate // 10_000, self.commission_cap
        if cap is not None and felt.commission + due > cap:
            return cap - felt.commission, _CAPPED(cap=cap)
        return due, COMMISSION(rate=rate)

    def check_terms(self) -> None:
        self.require_order("min_bet", "max_bet")

    def check_seats(self, stacks: dict[int, int], button: int | None) -> None:
        super().check_seats(stacks, button)
        if button not in stacks:
            seats = ", ".join(map(str, sorted(stacks)))
            raise RuleError(f"the button must be one of the seats ({seats})")
        for seat, stack in stacks.items():
            if stack < max(self.ante, 1):
                raise RuleError(f"seat {seat} cannot play with {stack} at an ante of {self.ante}")

    @property
    def least_stack(self) -> int:
        return max(self.ante, 1)

    @property
    def usual_buy_ins(self) -> tuple[int, int]:
        minimum = max(50 * self.ante, 25 * self.max_bet)
        return minimum, 4 * minimum

    def limits(self, money: Money) -> str:
        bets = {"min": money(self.min_bet), "max": money(self.max_bet)}
        if not self.ante:
            return say("No ante, bets {min} to {max}", **bets)
        return say("Ante {ante}, bets {min} to {max}", ante=money(self.ante), **bets)

    @property
    def usual_chips(self) -> int:
        return 20 * self.max_bet

    def read_hand(self, cards: Sequence[Card], board: Sequence[Card] = ()) -> Part:
        whole = [*cards, *board]
        return read_hand(whole, self.wilds, self.strength(whole))

    def practice(self, sight: Sight) -> dict[str, Any]:
        """Bet good hands, bluff now and then, and pay only when the pot offers the odds."""
        offers = {offer["action"]: offer for offer in sight.prompt["offers"]}
        chance = self.confidence([*sight.cards, *sight.board])
        push = offers.get("bet") or offers.get("raise")
        needed = 0.55 if "bet" in offers else 0.8
        if push and ((chance > needed and sight.luck < 0.7) or sight.luck < 0.04):
            size = push["amount"]["max"] if chance > 0.8 else push["amount"]["min"]
            return {"action": push["action"], "amount": size}
        if "check" in offers:
            return {"action": "check"}
        pay = sight.prompt["offers"][1]
        worth_it = chance + 0.15 * sight.luck > pay["cost"] / (sight.middle + pay["cost"]) + 0.1
        return {"action": pay["action"] if worth_it else "fold"}

    def shared_sheet(self, money: Money) -> list[Section]:
        raises = say("A betting round has one bet and any number of raises.")
        if self.max_raises is not None:
            raises = say_count(
                "A betting round has one bet and up to {count} raise.",
                "A betting round has one bet and up to {count} raises.",
                self.max_raises,
            )
        rake = say(
            mark("Each pot pays {rate} commission, the rake, rounded down.")
            if self.commission_cap is None
            else mark(
                "Each pot pays {rate} commission, the rake, rounded down, up to {cap} a round."
            ),
            rate=percent(self.commission_bps),
            cap=money(self.commission_cap or 0),
        )
        freedoms = say("You may check and then raise. Only an all-in may be under the minimum bet.")
        return [
            Section(
                say("Betting"),
                [
                    f"{sentence(self.limits(money))} {raises} {freedoms}",
                    say(
                        "Chips that nobody calls come back to you. If your time runs out, you"
                        " check when that is free and fold when it is not."
                    ),
                ],
                rulings=(
                    say(
                        "Once you have acted, an all-in of less than the minimum bet does not let"
                        " you raise again. Nor may you raise when no opponent could put in more."
                    ),
                    say("Players never lend each other chips. A top-up plays from the next round."),
                ),
            ),
            Section(
                say("Pots and commission"),
                [
                    say(
                        "At the showdown each pot goes to its best hand, and equal hands share"
                        " it. Suits never rank. If all the others fold, you win without showing."
                    )
                ],
                rulings=(
                    say(
                        "Table stakes apply: from each opponent you can win only as much as you"
                        " staked. The rest goes into side pots."
                    ),
                    " ".join([rake, say("There is none when the pots hold only antes.")]),
                    say(
                        "Odd chips of a shared pot go to its winners one each, clockwise from the"
                        " button's left."
                    ),
                ),
            ),
        ]

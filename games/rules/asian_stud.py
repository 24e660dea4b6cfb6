"""Asian Stud: each player splits five cards into three and two, against the house hand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement, groupby
from math import comb, prod
from typing import Any

from .engine.cards import JOKER, PACK, RANK_OF, RANKS, SUITS, Card
from .engine.felt import HOUSE, Felt, Flow, Part
from .engine.game import Game, Sight
from .engine.prompts import Move, Offer
from .engine.sheet import Example, Money, Section
from .engine.terms import commission_term, percent, term
from .poker.ranking import ACE, Class, strength

POINTS = {card: 1 if rank == ACE else min(rank, 10) for card, rank in RANK_OF.items()} | {JOKER: 1}
BONUS_PAYS = {
    "five_aces": 3000,
    "royal_flush": 1000,
    "straight_flush": 400,
    "four_of_a_kind": 150,
    "full_house": 60,
    "flush": 40,
    "straight": 20,
    "three_of_a_kind": 9,
    "two_pair": 5,
}
PUSH, LOSE = 0, -1


def qualifying_threes(cards: Sequence[Card]) -> list[list[Card]]:
    threes = combinations(cards, 3)
    return [list(three) for three in threes if sum(POINTS[card] for card in three) % 10 == 0]


def hand_value(cards: Sequence[Card]) -> int:
    """1 to 10, or 0 for a hand that does not qualify.

    A qualifying three ends in 0, so the other two end in the same digit as all five.
    """
    return (sum(POINTS[card] for card in cards) % 10 or 10) if qualifying_threes(cards) else 0


def bonus_hand(cards: Sequence[Card]) -> str:
    """The hand's key in a pay table. The joker completes a run, and is otherwise an ace."""
    hand_class, top, *_ = strength(cards, (JOKER,))
    if hand_class == Class.STRAIGHT_FLUSH and top == ACE:
        return "royal_flush"
    if JOKER in cards and hand_class not in (Class.STRAIGHT, Class.FLUSH, Class.STRAIGHT_FLUSH):
        hand_class = strength(["As" if card == JOKER else card for card in cards], runs=False)[0]
    return "five_aces" if hand_class == Class.FIVE_OF_A_KIND else Class(hand_class).name.lower()


@cache
def hand_kinds() -> list[tuple[int, str, int]]:
    """Every five-card hand, in groups: how many, their bonus hand and their value.

    Suits matter only when they are all the same, so two hands stand for each set of ranks.
    """
    kinds = []
    for joker in ([], [JOKER]):
        for ranks in combinations_with_replacement(RANKS, 5 - len(joker)):
            ways = prod(comb(4, count) for count in Counter(ranks).values())
            suited = 4 if len(set(ranks)) == len(ranks) else 0
            mixed = [rank + SUITS[place % 4] for place, rank in enumerate(ranks)]
            for count, cards in ((ways - suited, mixed), (suited, [rank + "s" for rank in ranks])):
                if count:
                    kinds.append((count, bonus_hand(cards + joker), hand_value(cards + joker)))
    return kinds


@dataclass(frozen=True)
class AsianStud(Game):
    key = "asian-stud"
    title = "Asian Stud"
    summary = "Make ten with three cards, and beat the house with the other two."
    sets = ((*PACK, JOKER),)
    demo_tables = {"Jade": {}, "Lotus": {"min_ante": 2500, "max_ante": 25000}}

    min_ante: int = term("Least ante", "money", 500)
    max_ante: int = term("Greatest ante", "money", 10000)
    min_bonus: int = term("Least bonus bet", "money", 100)
    max_bonus: int = term("Greatest bonus bet", "money", 1000, least=0, hint="0: no bonus bet.")
    commission_bps: int = commission_term()
    raise_odds: list[int] = term(
        "Raise odds", "odds", [1, 1, 1, 2, 2, 2, 3, 3, 3], hint="For margins of 1 to 9."
    )
    bonus_pays: dict[str, int] = term("Bonus odds", "pays", BONUS_PAYS, options=tuple(BONUS_PAYS))

    def play(self, felt: Felt) -> Flow:
        for seat, stack in felt.stacks.items():
            if stack >= self.least_stack:
                felt.offer(seat, [{"action": "pass"}, self._ante_offer(stack)], "pass", "bet")
        antes: dict[int, Move] = {}
        while felt.prompts:
            move = yield
            if move.action == "ante":
                antes[move.seat] = move
                felt.stake(move.seat, "ante", move.amount)
                felt.stake(move.seat, "bonus", move.bonus)
        if not antes:
            return

        seats = sorted(antes)
        for _ in range(5):
            for seat in (*seats, HOUSE):
                felt.deal(seat)

        for seat in seats:
            cards = felt.hands[seat]
            threes = qualifying_threes(cards) or [list(three) for three in combinations(cards, 3)]
            stay: Offer = {"action": "raise", "cost": antes[seat].amount, "threes": threes}
            felt.offer(seat, [{"action": "fold"}, stay], "fold")
        raised: dict[int, list[Card] | None] = {}
        while felt.prompts:
            move = yield
            if move.action == "raise":
                raised[move.seat] = move.three
                felt.stake(move.seat, "raise", antes[move.seat].amount)

        felt.show(HOUSE, self.describe(felt.hands[HOUSE]))
        for seat in seats:
            # Settling a bonus bet tells what the cards are worth, so a folded one is shown too.
            if seat in raised or antes[seat].bonus:
                felt.show(seat, self.describe(felt.hands[seat], raised.get(seat)))
            self._settle(felt, antes[seat], seat in raised)

    def odds_against(self, value: int, house: int) -> tuple[int, int]:
        """What the ante and the raise are paid, to 1: or PUSH, or LOSE."""
        if not house:
            return 1, PUSH
        if value > house:
            return 1, self.raise_odds[value - house - 1]
        return (PUSH, PUSH) if value == house else (LOSE, LOSE)

    def _settle(self, felt: Felt, bet: Move, raised: bool) -> None:
        seat, cards = bet.seat, felt.hands[bet.seat]
        if raised:
            value, house = hand_value(cards), hand_value(felt.hands[HOUSE])
            ante_odds, raise_odds = self.odds_against(value, house)
            why = f"{value or 'no value'} against {house}" if house else "house does not qualify"
            lines = [
                _resolve(felt, seat, "Ante", bet.amount, ante_odds, why),
                _resolve(felt, seat, "Raise", bet.amount, raise_odds, why),
            ]
        else:
            lines = [_resolve(felt, seat, "Ante", bet.amount, LOSE, "folded")]
        winnings = sum(amount for _, amount in lines if amount > 0)
        if commission := winnings * self.commission_bps // 10_000:
            felt.take_commission(seat, commission)
            lines.append((f"Commission, {percent(self.commission_bps)}", -commission))
        if bet.bonus:
            hand = bonus_hand(cards)
            odds = self.bonus_pays.get(hand, LOSE)
            lines.append(_resolve(felt, seat, "Bonus", bet.bonus, odds, hand.replace("_", " ")))
        felt.explain(seat, lines)

    def _ante_offer(self, stack: int) -> Offer:
        offer: Offer = {
            "action": "ante",
            "amount": {"min": self.min_ante, "max": min(self.max_ante, stack // 2)},
            "budget": stack,
        }
        most = min(self.max_bonus, stack - 2 * self.min_ante)
        if most >= self.min_bonus:
            offer["bonus"] = {"min": self.min_bonus, "max": most}
        return offer

    def check_terms(self) -> None:
        self.require_order("min_ante", "max_ante")
        if self.max_bonus:
            self.require_order("min_bonus", "max_bonus")

    @property
    def max_players(self) -> int:
        return 7

    @property
    def least_stack(self) -> int:
        return 2 * self.min_ante

    @property
    def usual_buy_ins(self) -> tuple[int, int]:
        return self.least_stack, 100 * self.max_ante

    @property
    def greatest_payout(self) -> int:
        """Over the pairs of bonus hand and value that five cards can make, before commission."""
        return max(
            self.max_ante * max(sum(self.odds_against(value, house)) for house in range(11))
            + self.max_bonus * self.bonus_pays.get(hand, 0)
            for hand, value in {(hand, value) for _, hand, value in hand_kinds()}
        )

    def limits(self, money: Money) -> str:
        return f"Ante {money(self.min_ante)} to {money(self.max_ante)}"

    def describe(self, cards: Sequence[Card], three: list[Card] | None = None) -> Part:
        value = hand_value(cards)
        if not value:
            return {"words": "no qualifying three", "plays": [], "value": 0}
        three = three or qualifying_threes(cards)[0]
        two = [card for card in cards if card not in three]
        return {"words": f"a value of {value}", "plays": two, "three": three, "value": value}

    def practice(self, sight: Sight) -> dict[str, Any]:
        offer = sight.prompt["offers"][1]
        if offer["action"] == "raise":
            # Even a hand that does not qualify is close to break-even: a third of house hands fail.
            return {"action": "raise" if hand_value(sight.cards) or sight.luck < 0.6 else "fold"}
        amount = min(self.min_ante * (1 + int(sight.luck * 3)), offer["amount"]["max"])
        with_bonus = "bonus" in offer and sight.luck * 10 % 1 < 0.3
        bonus = self.min_bonus if with_bonus else 0
        affordable = 2 * amount + bonus <= offer["budget"]
        return {"action": "ante", "amount": amount, "bonus": bonus if affordable else 0}

    def pay_tables(self) -> dict[str, tuple[tuple[str, str], ...]]:
        raises = [("Win by", "Raise pays")]
        for odds, run in groupby(range(1, 10), key=lambda margin: self.raise_odds[margin - 1]):
            first, *rest = run
            raises.append((f"{first} to {rest[-1]}" if rest else str(first), f"{odds}:1"))
        tables = {"raise": tuple(raises)}
        if self.max_bonus:
            pays = self.bonus_pays.items()
            rows = [(hand.replace("_", " ").capitalize(), f"{odds}:1") for hand, odds in pays]
            tables["bonus"] = (("Hand", "Bonus pays"), *rows)
        return tables

    def sheet(self, money: Money) -> list[Section]:
        tables = self.pay_tables()
        sections = [
            Section(
                "A round",
                [
                    f"{self.limits(money)}, or pass. Your stack must cover twice the ante, and"
                    " any bonus bet. Nobody is ever anted automatically.",
                    "You and the house each get five hidden cards from 52 and a joker. Then raise,"
                    " by as much again as your ante, or fold and lose the ante. If your time runs"
                    " out, you pass or fold. Players may not share what they hold.",
                ],
            ),
            Section(
                "Your hand",
                [
                    "Aces and the joker count 1, tens and court cards 10, the rest their number."
                    " A hand qualifies when three of its cards total 10, 20 or 30. Its value is"
                    " the last digit of the other two, with 0 counting as 10, the best."
                ],
                examples=(
                    Example("Kc Qd Js 4c 5c", "30, and 4 + 5: a value of 9"),
                    Example("2h 3h 5d Jk 9c", "10, and 1 + 9: a value of 10"),
                    Example("Ac Ad 2c 2d 3c", "No three make ten: it does not qualify"),
                ),
                rulings=("You may set your own hand, but not so as to throw away its value.",),
            ),
            Section(
                "If you raise",
                [
                    "When the house does not qualify, your ante wins 1:1 and your raise pushes,"
                    " whatever you hold. Otherwise a lower value, or none, loses both; the same"
                    " value pushes; and a higher value wins 1:1 on the ante and these odds."
                ],
                table=tables["raise"],
                rulings=(
                    "Accounts of the game differ on these odds, so each table states its own.",
                    f"Commission is {percent(self.commission_bps)} of your ante and raise winnings"
                    " together, rounded down. It is never taken from a stake or a bonus win.",
                ),
            ),
        ]
        if self.max_bonus:
            text = (
                f"A side bet of {money(self.min_bonus)} to {money(self.max_bonus)} on your five"
                " cards as a poker hand. The joker completes a straight, a flush or a straight"
                " flush, and is otherwise an ace. Any hand not listed loses."
            )
            ruling = "It is settled, and your cards shown, even if you fold."
            sections.append(Section("The bonus bet", [text], tables["bonus"], rulings=(ruling,)))
        return sections


def _resolve(felt: Felt, seat: int, name: str, stake: int, odds: int, why: str) -> tuple[str, int]:
    """Settle one wager, and give its line of the sum."""
    if odds == LOSE:
        felt.collect(seat, stake, name.lower())
        return f"{name} loses ({why})", -stake
    felt.refund(seat, stake, name.lower())
    felt.pay_from_house(seat, stake * odds, name.lower())
    return f"{name} {f'wins {odds}:1' if odds else 'pushes'} ({why})", stake * odds

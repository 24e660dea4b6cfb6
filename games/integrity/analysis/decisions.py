"""Turns a round's events into decisions, each with the value that it gave away and to whom."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from ...rules.engine.cards import Card
from ...rules.engine.felt import BOARD, Felt, Part
from .hands import Hands

FOLD, STAY, RAISE = "fold", "stay", "raise"
# What a player can have done, by how much it says of their hand.
SHOWN = ("", "check", "call", RAISE)
_ACTIONS = {"fold": FOLD, "bet": RAISE, "raise": RAISE}
# Only in a pot of this many least bets is it worth the time to deal out the cards to come.
_LARGE_POT = 25


class Opponent(NamedTuple):
    """A player who has not folded."""

    name: str
    # The most that they have done in this round, as one of `SHOWN`.
    did: str
    # The rest needs every card to be known: whether their hand is the better one so far, how
    # likely that looked from the cards on show, and the value that the decision gave them.
    ahead: bool | None = None
    likely: float = 0
    gained: float = 0
    cards: str = ""


class Decision(NamedTuple):
    player: str
    # RAISE includes a bet, and STAY is a check or a call.
    action: str
    timed_out: bool
    can_raise: bool
    # Counts the betting rounds from 0.
    street: int
    pot: int
    # The price of a call, and what the player has already put in.
    cost: int
    staked: int
    has_raised: bool
    # Whether all the opponents have had a turn in this betting round.
    last: bool
    # Who made the bet or raise that is to be answered, and the last in any betting round.
    bettor: str | None
    aggressor: str | None
    opponents: tuple[Opponent, ...]
    cards: str
    board: str
    # The share of all hands that the player's beats, if it is known.
    rank: float | None

    def holding(self, opponents: Iterable[Opponent]) -> str:
        """Name the known cards, as the end of a sentence about this decision."""
        theirs = " and ".join(each.cards for each in opponents if each.cards)
        cards = {", holding": self.cards, " against": theirs, " on": self.cards and self.board}
        return "".join(f"{words} {which}" for words, which in cards.items() if which)


def least_bet(game: Any) -> int:
    return int(getattr(game, "big_blind", None) or getattr(game, "min_bet", 1))


def value_lost(action: str, equity: float, pot: int, cost: int, size: int) -> float:
    """Estimate what a move cost its player, beside the best move with every card face up.

    `equity` is their chance of winning if nobody else folds, and `size` is the raise that they
    made or could have made, which one opponent is assumed to call.
    """
    of_calling, of_raising = equity * (pot + cost) - cost, (2 * equity - 1) * size
    if action == FOLD:
        return max(of_calling, 0)
    return max(-of_calling, 0) + max(-of_raising if action == RAISE else of_raising, 0)


def decisions(
    game: Any, felt: Felt, names: dict[int, str], known: Container[int]
) -> Iterator[Decision]:
    """Yield each betting decision. The cards of seats that are not `known` are stand-ins."""
    walk = _Walk(game, felt, names, known)
    for event, own in felt.events:
        kind = event["kind"]
        if kind == "card":
            walk.deal(event["seat"], felt.dealt[event["position"]], up="card" in event)
        elif kind == "extra":  # This tells everybody which card brought it.
            walk.show_last(event["seat"])
        elif kind == "chips" and "middle" in (event["from"], event["to"]):
            walk.staked[event["seat"]] += event["amount"] * (1 if event["to"] == "middle" else -1)
        elif kind == "ask" and own:
            walk.offers = {offer["action"]: offer for offer in own["prompt"]["offers"]}
        elif kind == "move":
            if walk.offers.keys() & {"check", "call"}:
                yield walk.decide(event)
            if event["action"] == "fold":
                walk.live.remove(event["seat"])


class _Walk:
    """The state of a round, as far as its events have been read."""

    def __init__(self, game: Any, felt: Felt, names: dict[int, str], known: Container[int]) -> None:
        self.game, self.stacks, self.names, self.known = game, felt.opening, names, known
        self.live = list(names)
        self.held: dict[int, list[Card]] = {seat: [] for seat in (BOARD, *names)}
        self.shown: dict[int, list[Card]] = {seat: [] for seat in names}
        self.staked: Counter[int] = Counter()
        self.did = dict.fromkeys(names, "")
        self.offers: dict[str, Part] = {}
        self.street = -1
        self.aggressor: str | None = None
        # These three last for one betting round.
        self.hands: Hands | None = None
        self.acted: set[int] = set()
        self.bettor: str | None = None

    def deal(self, seat: int, card: Card, *, up: bool) -> None:
        self.hands = None
        self.held.setdefault(seat, []).append(card)
        if up:
            self.show_last(seat)

    def show_last(self, seat: int) -> None:
        if seat in self.shown and self.held[seat][-1:] != self.shown[seat][-1:]:
            self.shown[seat].append(self.held[seat][-1])

    def decide(self, move: Part) -> Decision:
        if self.hands is None:
            held = {seat: self.held[seat] for seat in self.live if seat in self.known}
            self.hands = Hands(self.game, held, self.shown, self.held[BOARD])
            self.street, self.acted, self.bettor = self.street + 1, set(), None
        seat, action = move["seat"], _ACTIONS.get(move["action"], STAY)
        others = [other for other in self.live if other != seat]
        cost = self.offers["call"]["cost"] if "call" in self.offers else 0
        opponents = [Opponent(self.names[other], self.did[other]) for other in others]
        if all(each in self.known for each in self.live):
            opponents = list(self._judged(self.hands, move, cost, others))
        decision = Decision(
            player=self.names[seat],
            action=action,
            timed_out=move["timed_out"],
            can_raise="bet" in self.offers or "raise" in self.offers,
            street=self.street,
            pot=self.staked.total(),
            cost=cost,
            staked=self.staked[seat],
            has_raised=self.did[seat] == RAISE,
            last=self.acted.issuperset(others),
            bettor=self.bettor,
            aggressor=self.aggressor,
            opponents=tuple(opponents),
            cards=" ".join(self.held[seat]) if seat in self.known else "",
            board=" ".join(self.held[BOARD]),
            rank=self.hands.rank(seat) if seat in self.known else None,
        )
        self.acted.add(seat)
        if action == RAISE:
            self.bettor = self.aggressor = decision.player
        if action != FOLD:
            did = RAISE if action == RAISE else move["action"]
            self.did[seat] = max(self.did[seat], did, key=SHOWN.index)
        return decision

    def _judged(self, hands: Hands, move: Part, cost: int, others: list[int]) -> Iterator[Opponent]:
        """Share the value that a move lost among the opponents, in proportion to their chances."""
        seat, pot, size = move["seat"], self.staked.total(), 0
        if offer := self.offers.get("bet") or self.offers.get("raise"):
            usual = min(max(pot // 2, offer["amount"]["min"]), offer["amount"]["max"])
            size = min(
                move["amount"] or usual, max(self.stacks[n] - self.staked[n] for n in others)
            )
        street = self.street if pot + cost >= _LARGE_POT * least_bet(self.game) else None
        equity = hands.equities(self.live, street)[seat]
        lost = value_lost(_ACTIONS.get(move["action"], STAY), equity, pot, cost, size)
        shares = hands.equities(others, street) if lost else dict.fromkeys(others, 0)
        for other in others:
            ahead, likely = hands.values[other] > hands.values[seat], 1 - hands.chance(seat, other)
            facts = ahead, likely, lost * shares[other], " ".join(self.held[other])
            yield Opponent(self.names[other], self.did[other], *facts)

"""Turns a round's events into decisions, each with what its player knew and what was so."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from ...rules.engine.cards import Card
from ...rules.engine.felt import BOARD, Felt, Part
from ...rules.poker.flop import STREETS, FlopGame
from .hands import Hands, valuer

FOLD, STAY, RAISE = "fold", "stay", "raise"
_ACTIONS = {"fold": FOLD, "bet": RAISE, "raise": RAISE}


class Opponent(NamedTuple):
    """One who has not folded."""

    name: str
    # The most that they have done in this round: STAY, RAISE or nothing.
    did: str
    # Where all cards are known: whether their hand is the better one so far, how likely that
    # looked from the cards on show, and the share of all hands that it beats.
    ahead: bool | None = None
    likely: float = 0
    rank: float = 0


class Decision(NamedTuple):
    player: str
    # RAISE is a bet too, and STAY a check or a call.
    action: str
    timed_out: bool
    can_raise: bool
    # Counts the betting rounds from 0.
    street: int
    pot: int
    cost: int
    # What the player has put in so far.
    staked: int
    has_raised: bool
    # Whether all the opponents have had a turn in this betting round.
    last: bool
    # Whose bet or raise is to be answered. A blind is nobody's.
    bettor: str | None
    opponents: tuple[Opponent, ...]
    cards: str
    # The share of all hands that the player's beats, if it is known.
    rank: float | None
    # Its class, such as two pairs, which many go by even where the board makes it.
    made: int
    # Before the flop, if the deck is known: whether the board to come would beat the player.
    doomed: bool | None = None

    @property
    def price(self) -> float:
        """The share of the pot that a call would be."""
        return self.cost / (self.pot + self.cost) if self.cost else 0

    @property
    def against(self) -> Opponent | None:
        """The one opponent, or else the bettor."""
        if len(self.opponents) == 1:
            return self.opponents[0]
        return next((each for each in self.opponents if each.name == self.bettor), None)


def decisions(
    game: Any, felt: Felt, names: dict[int, str], known: Container[int], deck: Sequence[Card] = ()
) -> Iterator[Decision]:
    """Those of the betting rounds. The cards of seats that are not `known` are stand-ins."""
    walk = _Walk(game, names, known, _at_the_end(game, felt, deck))
    for event, own in felt.events:
        kind = event["kind"]
        if kind == "card":
            walk.deal(event["seat"], felt.dealt[event["position"]], up="card" in event)
        elif kind == "extra":  # Which tells everybody what brought it.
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


def _at_the_end(game: Any, felt: Felt, deck: Sequence[Card]) -> dict[int, Any]:
    """Each hand's value with the whole board. A deck that may have been cut short where play
    stopped would give these only for rounds that went on, so it gives none."""
    if not isinstance(game, FlopGame):
        return {}
    holes = game.hole_cards * len(felt.stacks)
    if len(deck) <= holes + sum(STREETS):
        return {}
    value = valuer(game, deck[holes : holes + sum(STREETS)])
    return {seat: value(felt.hands[seat]) for seat in felt.stacks}


class _Walk:
    def __init__(
        self, game: Any, names: dict[int, str], known: Container[int], ends: dict[int, Any]
    ) -> None:
        self.game, self.names, self.known, self.ends = game, names, known, ends
        self.all_known = all(seat in known for seat in names)
        self.live = list(names)
        self.held: dict[int, list[Card]] = {seat: [] for seat in (BOARD, *names)}
        self.shown: dict[int, list[Card]] = {seat: [] for seat in names}
        self.staked: Counter[int] = Counter()
        self.did = dict.fromkeys(names, "")
        self.offers: dict[str, Part] = {}
        self.street = -1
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
        ends = {} if self.street else self.ends
        decision = Decision(
            player=self.names[seat],
            action=action,
            timed_out=move["timed_out"],
            can_raise="bet" in self.offers or "raise" in self.offers,
            street=self.street,
            pot=self.staked.total(),
            cost=self.offers["call"]["cost"] if "call" in self.offers else 0,
            staked=self.staked[seat],
            has_raised=self.did[seat] == RAISE,
            last=self.acted.issuperset(others),
            bettor=self.bettor,
            opponents=tuple(self._opponent(self.hands, seat, other) for other in others),
            cards=" ".join(self.held[seat]) if seat in self.known else "",
            rank=self.hands.rank(seat) if seat in self.known else None,
            made=self.hands.made(seat) if seat in self.known else 0,
            doomed=any(ends[other] > ends[seat] for other in others) if ends else None,
        )
        self.acted.add(seat)
        if action == RAISE:
            self.bettor = decision.player
        if not decision.has_raised:
            self.did[seat] = action
        return decision

    def _opponent(self, hands: Hands, seat: int, other: int) -> Opponent:
        if not self.all_known:
            return Opponent(self.names[other], self.did[other])
        ahead, likely = hands.values[other] > hands.values[seat], 1 - hands.chance(seat, other)
        return Opponent(self.names[other], self.did[other], ahead, likely, hands.rank(other))

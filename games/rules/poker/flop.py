"""The base of games with blinds and a board, such as hold'em and Omaha."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..engine.cards import Card
from ..engine.errors import RuleError
from ..engine.felt import Felt, Flow, Part
from ..engine.fields import Flag
from ..engine.game import Sight
from ..engine.language import say
from ..engine.phrases import Phrase
from ..engine.sheet import Money, Section
from ..engine.terms import commission_term, term
from . import blinds, flop_practice, flop_sheet
from .betting import Betting
from .ranking import Strength, read_hand, strength
from .showdown import PotGame, time_bank_term
from .structures import FIXED_LIMIT, NO_LIMIT, POT_LIMIT

# The board's cards before each betting round: none, the flop, the turn and the river.
STREETS = (0, 3, 1, 1)

Phrase("event.muck", "{who} mucks.")


def structure_term(default: str) -> Any:
    return term("Betting", "choice", default, options=(NO_LIMIT, POT_LIMIT, FIXED_LIMIT))


@dataclass(frozen=True)
class FlopGame(PotGame):
    hole_cards: ClassVar[int]
    # In fixed-limit. Before the flop, the big blind is the bet.
    max_raises: ClassVar[int] = 3
    stake_kinds = blinds.STAKE_KINDS
    move_fields = (Flag("show", "Show my cards at the end"),)

    structure: str = structure_term(NO_LIMIT)
    small_blind: int = term("Small blind", "money", 50)
    big_blind: int = term("Big blind", "money", 100)
    ante: int = term("Ante", "money", 0, least=0)
    big_blind_ante: bool = term("Only the big blind antes", "flag", False)
    commission_bps: int = commission_term()
    commission_cap: int | None = term("Commission cap", "money", 300, least=0, null="no cap")
    time_bank: int = time_bank_term(30)

    @abstractmethod
    def best_cards(self, hole: Sequence[Card], board: Sequence[Card]) -> Sequence[Card]:
        """The cards whose best five are the player's hand."""

    @abstractmethod
    def confidence(self, hole: Sequence[Card]) -> float:
        """Roughly the share of starting hands that these beat, for practice players."""

    def play(self, felt: Felt) -> Flow:
        betting = Betting(felt, 0, self.big_blind, self.big_blind, self.max_raises, self.structure)
        betting.may_show = True
        opener, posted = blinds.post(betting, self.forced_bets(felt, betting.live))
        for _ in range(self.hole_cards):
            for seat in betting.live:
                felt.deal(seat)
        face_up = False
        for street, cards in enumerate(STREETS):
            if cards and betting.all_in:
                for seat in () if face_up else betting.live:
                    felt.show(seat, self.read_hand(felt.hands[seat], felt.board))
                face_up = True
                felt.announce("run_out")
            for _ in range(cards):
                felt.deal_board()
            if not face_up:
                betting.min_bet = betting.max_bet = self.bet_size(street)
                yield from betting.round_from(opener, posted)
                opener, posted = betting.live[0], {}
            if not betting.contested:
                break
        shown = self._showdown(felt, betting)
        self.pay(felt, betting, shown, self.commission_bps if felt.board else 0)

    def forced_bets(self, felt: Felt, seats: list[int]) -> blinds.Forced:
        """`seats` run clockwise from the button's left."""
        posts = blinds.checked(felt.posts) if felt.posts else blinds.by_position(seats)
        big = next(seat for seat in seats if posts.get(seat) == blinds.BIG)
        return blinds.Forced(
            antes=dict.fromkeys([big] if self.big_blind_ante else seats, self.ante),
            dead_antes=self.big_blind_ante,
            blinds=[
                (
                    seat,
                    posts[seat],
                    self.small_blind if posts[seat] == blinds.SMALL else self.big_blind,
                )
                for seat in seats
                if seat in posts
            ],
        )

    def bet_size(self, street: int) -> int:
        """The minimum, which in fixed-limit is also the maximum."""
        return self.big_blind * (2 if self.structure == FIXED_LIMIT and street >= 2 else 1)

    def _showdown(self, felt: Felt, betting: Betting) -> dict[int, Strength]:
        """In turn from the last to bet, each shows or, if already beaten, may muck."""
        must_show = betting.contested and not all(felt.stacks[seat] for seat in betting.live)
        shown: dict[int, Strength] = {}
        for seat in betting.clockwise_from(betting.aggressor):
            value = self.showdown_value(felt, seat)
            in_the_running = betting.contested and value >= max(shown.values(), default=())
            if value and (must_show or in_the_running or seat in betting.willing_to_show):
                shown[seat] = value
                felt.show(seat, self.read_hand(felt.hands[seat], felt.board))
            elif betting.contested:
                felt.announce("muck", seat=seat)
        return shown

    def showdown_value(self, felt: Felt, seat: int) -> Strength:
        return self.value(felt.hands[seat], felt.board)

    def value(self, hole: Sequence[Card], board: Sequence[Card]) -> Strength:
        return strength(self.best_cards(hole, board))

    def read_hand(self, cards: Sequence[Card], board: Sequence[Card] = ()) -> Part:
        best = self.best_cards(cards, board)
        return read_hand(best, (), strength(best))

    def check_terms(self) -> None:
        self.require_order("small_blind", "big_blind")

    def check_seats(self, stacks: dict[int, int], button: int | None) -> None:
        super().check_seats(stacks, button)
        for seat, stack in stacks.items():
            if not stack:
                raise RuleError(f"seat {seat} cannot play with no chips")

    @property
    def dealing_order(self) -> tuple[str, ...]:
        return ("players",) * self.hole_cards + ("board",) * sum(STREETS)

    @property
    def max_players(self) -> int:
        return 9

    @property
    def least_stack(self) -> int:
        return self.big_blind + self.ante

    @property
    def usual_buy_ins(self) -> tuple[int, int]:
        return 40 * self.least_stack, 100 * self.least_stack

    @property
    def usual_chips(self) -> int:
        return 40 * self.big_blind

    def limits(self, money: Money) -> str:
        return flop_sheet.limits(self, money)

    def practice(self, sight: Sight) -> dict[str, Any]:
        return flop_practice.move(self, sight)

    def sheet_for(self, deal: str, money: Money) -> list[Section]:
        """The whole sheet, given the game's own sentence on its cards."""
        board = say(
            "After a betting round come three shared cards, the flop; then one, the turn; then"
            " one, the river. There is betting after each."
        )
        return [Section(say("The deal"), [deal, board]), *flop_sheet.sections(self, money)]

"""Extra seconds that a poker player may call on. Only those that they use are spent."""

from datetime import timedelta

from ...models import Seat
from ...rules.engine.game import Game
from ...rules.poker.showdown import PotGame
from .state import TableState

SECONDS_BACK_A_ROUND = 2


def seconds_left(rules: Game, seat: Seat) -> int:
    return max(rules.time_bank - seat.bank_spent, 0) if isinstance(rules, PotGame) else 0


def draw(state: TableState, seat: Seat) -> None:
    """All that is left goes on the clock."""
    seconds = seconds_left(state.round_rules, seat)
    if state.table.deadline and seconds:
        state.table.deadline += timedelta(seconds=seconds)
        seat.bank_spent += seconds
        seat.bank_drawn += seconds


def put_back(state: TableState, *, all_of_it: bool = False) -> None:
    """As a turn ends, what is still on the clock; or everything, if the house cut it short."""
    deadline = state.table.deadline
    for seat in state.seats:
        if seat.bank_drawn:
            unused = seat.bank_drawn
            if deadline and not all_of_it:
                unused = min(unused, max(int((deadline - state.now).total_seconds()), 0))
            seat.bank_spent, seat.bank_drawn = seat.bank_spent - unused, 0


def refill(seats: list[Seat]) -> None:
    for seat in seats:
        seat.bank_spent = max(seat.bank_spent - SECONDS_BACK_A_ROUND, 0)

"""How many chips a player may bring to a table."""

from datetime import timedelta

from ledger.books import accounts
from ledger.controls import holds
from ledger.core import clock
from ledger.core.db import sql
from ledger.core.languages import say
from ledger.core.money import MAX_AMOUNT
from ledger.core.refusals import Refusal
from ledger.models import Entry, User
from ledger.operators import wallet as operators_wallet
from ledger.users import limits

from ...models import Round, Seat
from ..engine.state import TableState

# A poker player who is back this soon may not have taken chips off the table.
RETURN_WINDOW = timedelta(minutes=30)


def last_stay(table_id: int, player_id: int) -> Seat | None:
    if not sql.exists(Seat, table_id=table_id, player_id=player_id):
        return None
    stays = Seat.objects.filter(table=table_id, player=player_id).exclude(left_at=None)
    return stays.order_by("-left_at", "-id").first()


def on_offer(table_id: int, player: User) -> dict[str, int]:
    """What the player may buy in for, or top up by, within their own limits."""
    holds.require_none(player)
    wallet = funds = accounts.balance(accounts.wallet(player.pk))
    if player.operator_id:
        limits.require_standing(player, clock.now())
        wallet = _ask_wallet(player)
        funds += wallet
    state = TableState(table_id)
    state.require_rules()
    seat = state.find_seat(player.pk)
    minimum, maximum = top_up_range(state, seat) if seat else buy_in_range(state, player.pk, funds)
    try:
        maximum = limits.maximum_buy_in(player, minimum, maximum, state.now)
    except Refusal as refusal:
        if (
            refusal.code == "loss_limit"
            and not seat
            and minimum > state.table.buy_ins(state.rules)[0]
        ):
            why = say("For half an hour after leaving, you must bring back your stack.")
            refusal.message += f" {why}"
        raise
    return {"min": minimum, "max": maximum, "wallet": wallet}


def funds_outside(table_id: int, player: User, amount: int) -> int:
    """What an operator's player holds there. It matters only to one who is back soon with less
    than they took from a poker table, so for any other the wallet is not asked."""
    stay, now = last_stay(table_id, player.pk), clock.now()
    soon = stay and stay.left_at and stay.left_at > now - RETURN_WINDOW
    if not (stay and soon and amount < (stay.left_with or 0) and stay.table.rules.is_poker):
        return MAX_AMOUNT
    limits.require_standing(player, now)
    # A cash-out that arrives meanwhile must not be missed on both sides.
    on_its_way = accounts.balance(accounts.wallet(player.pk))
    held = _ask_wallet(player)
    return held + max(on_its_way - accounts.balance(accounts.wallet(player.pk)), 0)


def _ask_wallet(player: User) -> int:
    if (balance := operators_wallet.balance_of(player)) is None:
        raise operators_wallet.Unavailable
    return max(balance, 0)


def buy_in_range(state: TableState, player_id: int, wallet: int) -> tuple[int, int]:
    minimum, maximum = state.table.buy_ins(state.rules)
    if state.rules.is_poker:
        stay = last_stay(state.table.pk, player_id)
        if stay and stay.left_at and stay.left_at > state.now - RETURN_WINDOW:
            minimum = max(minimum, min(stay.left_with or 0, wallet + _on_tables(player_id)))
    return minimum, max(minimum, maximum)


def _on_tables(player_id: int) -> int:
    """The player's stacks, and what they have in the middle of rounds in play."""
    seated = Seat.objects.filter(player=player_id, left_at=None)
    live = Round.objects.filter(table__in=seated.values("table"), ended_at=None)
    staked = Entry.objects.filter(
        account__in=seated.values("account"), transfer__round_id__in=live.values("pk")
    )
    stacks = seated.values_list("account__balance", flat=True)
    return int(sum(stacks) - sum(staked.values_list("amount", flat=True)))


def top_up_range(state: TableState, seat: Seat) -> tuple[int, int]:
    chips = state.stacks[seat.player_id]
    if state.in_round(seat):
        # Chips in the middle still count, or a player could pass the maximum buy-in.
        for event, _ in state.events:
            if event["kind"] == "chips" and event["seat"] == seat.number:
                chips += event["amount"] if event["to"] == "middle" else -event["amount"]
    return max(state.rules.least_stack - chips, 1), state.table.buy_ins(state.rules)[1] - chips

"""What a player does with a seat: wait for one, sit, top up, sit out, cut and leave."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, Sum

from ledger import books
from ledger.books import Posting, accounts
from ledger.controls import restrictions
from ledger.controls.restrictions import Activity, require_allowed
from ledger.core.db import sql
from ledger.core.languages import mark, say, show
from ledger.core.money import show_money
from ledger.core.refusals import Forbidden, Invalid, Refusal
from ledger.core.roles import Role
from ledger.models import Transfer, User
from ledger.users import limits

from ...models import Entrant, Seat, Step, Table
from ...rules.poker.flop import FlopGame
from ..engine import admission, inputs, lifecycle, rounds, time_bank, tournament_play, waiting
from ..engine.locking import locked, pausing_on_fault
from ..engine.state import TableState
from ..engine.view import Views
from . import buy_ins
from .buy_ins import buy_chips, buy_in_range, funds_outside, last_stay, top_up_range

LONGEST_WAITING_LIST = 20


def sit(table_id: int, player: User, amount: int, key: str, number: int | None = None) -> Views:
    if Role.PLAYER not in player.roles:
        raise Forbidden("forbidden", say("Staff never play."))
    posting = _buy_in(table_id, player, amount, key, "")
    asks_outside = player.operator_id and not books.already_posted(posting)
    outside = funds_outside(table_id, player, amount) if asks_outside else 0

    def check(state: TableState, paid: bool) -> None:
        _require_open(state)
        if state.find_seat(player.pk):
            raise Refusal("already_seated", say("You already have a seat at this table."))
        admission.require_invited(state.table, player)
        funds = _lock_wallets(state, player) + outside
        require_allowed(player, Activity.SIT, table_id)
        _free_seat(state, number, or_another=paid)
        waiting.claim_seat(state, player.pk)
        rule = mark("Your buy-in must be from {min} to {max}.")
        _require_amount(amount, *buy_in_range(state, player.pk, funds), rule)
        limits.check_buy_in(player.pk, amount, state.now)

    def take(state: TableState) -> None:
        stay = last_stay(table_id, player.pk)
        seat = Seat(
            id=sql.next_ids(Seat, 1)[0],
            table=state.table,
            number=_free_seat(state, number, or_another=True),
            player=player,
            account_id=accounts.open_seat(table_id, player.pk),
            bought_in=amount,
            joined_at=state.now,
            cut=_cut_left_behind(state, stay),
            bank_spent=stay.bank_spent if stay and buy_ins.is_recent(stay, state.now) else 0,
        )
        state.seats = sorted([*state.seats, seat], key=lambda seat: seat.number)
        state.stacks[player.pk] = amount

    return buy_chips(table_id, player, posting, check, take)


def top_up(table_id: int, player: User, amount: int, key: str, *, automatic: bool = False) -> Views:
    """Chips added during a round play from the next one."""

    def check(state: TableState, paid: bool) -> None:
        if automatic and state.seat_of(player.pk).top_up_due != amount:
            raise Refusal("not_due", say("No chips were bought. You can try again."))
        _require_open(state)
        _lock_wallets(state, player)
        require_allowed(player, Activity.TOP_UP, table_id)
        rule = mark("Your top-up must be from {min} to {max}.")
        _require_amount(amount, *top_up_range(state, state.seat_of(player.pk)), rule)
        limits.check_buy_in(player.pk, amount, state.now)

    def take(state: TableState) -> None:
        seat = state.seat_of(player.pk)
        seat.bought_in, seat.top_up_due, seat.top_up_refusal = seat.bought_in + amount, 0, ""
        state.stacks[player.pk] += amount

    posting = _buy_in(table_id, player, amount, key, "top-up")
    return buy_chips(table_id, player, posting, check, take)


def set_sitting_out(table_id: int, player: User, out: bool) -> Views:
    with pausing_on_fault(table_id), locked(table_id) as state:
        seat = state.seat_of(player.pk)
        if out:
            _step_out(state, seat, Seat.Out.ASKED)
        else:
            _come_back(state, seat)
    return state.views


def set_posting(table_id: int, player: User, post: bool) -> Views:
    """Choose whether to post a blind out of turn, in order to be dealt in sooner."""
    with locked(table_id) as state:
        seat = state.seat_of(player.pk)
        seat.posts_blind = post and seat.owes_blind
    return state.views


def set_options(
    table_id: int,
    player: User,
    sit_out_at_big_blind: bool | None = None,
    auto_top_up: int | None = None,
) -> Views:
    """Set a poker player's options for this stay. One that is None stays as it is."""
    with locked(table_id) as state:
        seat = state.seat_of(player.pk)
        tournament_play.require_cash_table(state.table)
        if sit_out_at_big_blind and not isinstance(state.rules, FlopGame):
            raise Refusal("no_blinds", say("This game has no blinds."))
        if auto_top_up:
            if not state.rules.is_poker:
                raise Refusal("not_poker", say("Automatic top-up is only for poker tables."))
            rule = mark("Choose a stack from {min} to {max}.")
            _require_amount(auto_top_up, *state.table.buy_ins(state.rules), rule)
        if sit_out_at_big_blind is not None:
            seat.sit_out_at_big_blind = sit_out_at_big_blind
        if auto_top_up is not None:
            seat.auto_top_up, seat.top_up_due, seat.top_up_refusal = auto_top_up, 0, ""
    return state.views


def show_cards(table_id: int, player: User, round_id: int) -> Views:
    """Show everybody the player's cards from the round that has just ended. It is idempotent."""
    with locked(table_id) as state:
        table, ended = state.table, state.round
        if not (ended and ended.pk == round_id and ended.ended_at):
            raise Refusal("cannot_show", say("You can show your cards only just after a round."))
        number, shown = ended.seat_of(player.pk), table.shown_after or []
        if number not in shown:
            if not Views(state).private.get(player.pk, {}).get("may_show"):
                raise Refusal("cannot_show", say("You have no hidden cards to show."))
            table.shown_after = [*shown, number]
            if table.starts_at:  # Give the others time to see them.
                table.starts_at = max(table.starts_at, state.now + lifecycle.GAP_AFTER_SHOWING)
    return state.views


def leave(table_id: int, player: User) -> Views:
    """Leave at once, or when the round ends if the player is in it. In a tournament, sit out."""
    with pausing_on_fault(table_id), locked(table_id) as state:
        if seat := state.find_seat(player.pk):
            _leave(state, seat, Seat.Out.ASKED)
    return state.views


def review_everywhere(player: User) -> None:
    """Apply the player's restrictions and loss limits to their seats and waiting lists."""
    in_line = [table_id for table_id, player_id in waiting.all_places() if player_id == player.pk]
    for table_id in tables_of(player) + in_line:
        with pausing_on_fault(table_id), locked(table_id) as state:
            if not (seat := state.find_seat(player.pk)):
                if restrictions.stopping(player, Activity.SIT, table_id):
                    waiting.drop(state.table, player.pk)
            elif restrictions.stopping(player, Activity.STAY, table_id):
                _leave(state, seat, Seat.Out.RESTRICTED)
            elif not state.table.tournament_id and limits.past_loss_limit([player.pk], state.now):
                _step_out(state, seat, Seat.Out.LIMIT)


def tables_of(player: User) -> list[int]:
    seated = "SELECT table_id FROM games_seat WHERE player_id = %s AND left_at IS NULL"
    return [table_id for (table_id,) in sql.run(seated, [player.pk])]


@dataclass(eq=False)
class Cut(inputs.Input):
    """A player's cut of the deck with this number. To change it they must name the cut that it
    `replaces`, so that one of their devices cannot overwrite another's.

    A cut that comes too late is ignored without an error. The view shows which cut was used.
    """

    is_cut = True

    number: int
    cut: str
    replaces: str = ""

    def apply_to(self, state: TableState) -> None:
        admission.require_seat_or_sight(state, self.player_id)
        seat, table = state.find_seat(self.player_id), state.table
        in_time = table.commitment and not state.live_round and self.number == table.deck_number
        if seat and in_time and seat.cut in ("", self.replaces):
            seat.cut = self.cut


def set_cut(table_id: int, player: User, number: int, cut: str, replaces: str = "") -> Views:
    return inputs.apply(Cut(table_id, player.pk, number, cut, replaces))


def join_waiting_list(table_id: int, player: User) -> Views:
    """Join the waiting list, if not yet on it. `engine.waiting` reserves any free seat at once.

    Only a player who could buy in may join. Any other would keep a free seat from those who can.
    """
    admission.require_guest(player.pk, table_id)
    offer = buy_ins.on_offer(table_id, player)  # Before the lock, since it may ask an operator.
    with locked(table_id) as state:
        table = state.table
        state.require(*Table.RUNNING)
        tournament_play.require_cash_table(table)
        require_allowed(player, Activity.SIT, table_id)
        if state.find_seat(player.pk):
            raise Refusal("already_seated", say("You already have a seat at this table."))
        if not waiting.place_of(table, player.pk):
            if offer["wallet"] < offer["min"]:
                needed = show_money(offer["min"])
                why = say("You need {min} in your wallet to wait for a seat here.", min=needed)
                raise Refusal("insufficient_funds", why)
            line = table.waiting or []
            if len(line) >= LONGEST_WAITING_LIST:
                raise Refusal("list_full", say("The waiting list is full."))
            table.waiting = [*line, {"player": player.pk, "name": player.username, "until": None}]
    return state.views


def leave_waiting_list(table_id: int, player: User) -> Views:
    with locked(table_id) as state:
        waiting.drop(state.table, player.pk)
    return state.views


def playing_time(player: User, now: datetime) -> dict[str, Any]:
    """Return the length and result of play at all tables since the last half-hour break."""
    recent = player.seats.filter(Q(left_at=None) | Q(left_at__gt=now - timedelta(days=2)))
    stays = [(left or now, joined) for joined, left in recent.values_list("joined_at", "left_at")]
    since = None
    for left, joined in sorted(stays, reverse=True):
        if left > (since or now) - timedelta(minutes=30):
            since = min(joined, since or now)
    minutes, net = 0, 0
    if since:
        minutes = (now - since) // timedelta(minutes=1)
        entered = Entrant.objects.finished().filter(player=player, finished_at__gte=since)
        for results in (player.wagers.filter(ended_at__gte=since), entered):
            net += int(results.aggregate(total=Sum("net", default=0))["total"])
    return {
        "since": since,
        "minutes": minutes,
        "net": net,
        "reminder_minutes": player.reminder_minutes,
    }


def _cut_left_behind(state: TableState, stay: Seat | None) -> str:
    """Return the cut that a returning player made of this same deck before they left."""
    if not (stay and stay.left_at and state.deck) or state.live_round:
        return ""
    return stay.cut if state.deck.sealed_at <= stay.left_at else ""


def _buy_in(table_id: int, player: User, amount: int, key: str, reason: str) -> Posting:
    route = accounts.wallet(player.pk), accounts.seat(table_id, player.pk)
    key, kind = books.caller_key(player.pk, key), Transfer.Kind.BUY_IN
    return Posting(key, kind, *route, amount, player.pk, player.pk, reason, table_id)


def _lock_wallets(state: TableState, buyer: User) -> int:
    """Return the buyer's balance. Any seated player may be cashed out in this transaction, so
    their wallets are locked too. Locking one later could deadlock."""
    payer = accounts.operator(buyer.operator_id) if buyer.operator_id else ""
    return accounts.lock_wallets([buyer.pk, *state.stacks], along_with=payer)[buyer.pk]


def _require_open(state: TableState) -> None:
    state.require(*Table.RUNNING)
    state.require_rules()
    tournament_play.require_cash_table(state.table)
    if state.table.closing:
        raise Refusal("table_closing", say("The table is closing."))
    if state.table.held:
        raise Refusal("gaming_stopped", say("The house has stopped all gaming for now."))


def _require_amount(amount: int, minimum: int, maximum: int, rule: str) -> None:
    if maximum < minimum:
        why = say("You already have as many chips as this table lets you buy.")
        raise Invalid("bad_buy_in", why)
    if not minimum <= amount <= maximum:
        raise Invalid("bad_buy_in", say(rule, min=show_money(minimum), max=show_money(maximum)))


def _free_seat(state: TableState, wanted: int | None, *, or_another: bool) -> int:
    taken = {seat.number for seat in state.seats}
    free = [number for number in range(1, state.table.capacity + 1) if number not in taken]
    if not free:
        raise Refusal("table_full", say("Every seat is taken."))
    if wanted is not None and wanted not in free and not or_another:
        facts = {"seat": wanted, "free": ", ".join(map(show, free))}
        why = say("Seat {seat} cannot be taken. The free seats are {free}.", **facts)
        raise Refusal("seat_taken", why)
    return wanted if wanted and wanted in free else free[0]


def _leave(state: TableState, seat: Seat, why: str) -> None:
    """Nobody can leave a tournament, so there the player sits out for this reason instead."""
    if state.table.tournament_id:
        _step_out(state, seat, why)
    else:
        seat.leaving = True
        _pass_the_ante(state, seat)


def _step_out(state: TableState, seat: Seat, why: str) -> None:
    if seat.sitting_out != Seat.Out.RESTRICTED:
        lifecycle.sit_out(state, seat, why)
    if not state.table.tournament_id:
        _pass_the_ante(state, seat)
    elif (live := state.live_round) and state.table.deadline:
        rounds.hurry_the_absent(state, rounds.resume(state, live))


def _pass_the_ante(state: TableState, seat: Seat) -> None:
    """Decline an open ante for a player who sits out or leaves, so that the others need not wait.
    A player who leaves does so even during a pause, to get their chips back."""
    live, table = state.live_round, state.table
    may_move = table.status == Table.Status.OPEN or (seat.leaving and not table.fault)
    if live and state.in_round(seat) and may_move:
        felt = rounds.resume(state, live).felt
        prompt = felt.prompts.get(seat.number)
        if prompt and prompt["clock"] == "bet" and not (felt.dealt and rounds.doubts(live)):
            asked = {"seat": seat.number, "action": prompt["default"]}
            rounds.play_move(state, live, asked, Step.By.PLAYER)


def _come_back(state: TableState, seat: Seat) -> None:
    require_allowed(seat.player, Activity.STAY, state.table.pk)
    if state.table.tournament_id:
        if seat.leaving:
            raise Refusal("cannot_play", say(Seat.Out.RESTRICTED.label))
    elif limits.past_loss_limit([seat.player_id], state.now):
        raise Refusal("loss_limit", say(Seat.Out.LIMIT.label))
    elif state.stacks[seat.player_id] < state.rules.least_stack and not state.in_round(seat):
        raise Refusal("short_stack", say(Seat.Out.SHORT.label))
    live = state.live_round if rounds.is_away(state, seat) and state.table.deadline else None
    if live and (prompt := rounds.resume(state, live).felt.prompts.get(seat.number)):
        if state.table.tournament_id:
            tournament_play.restore_turn(state, seat, live.clocks[prompt["clock"]])
        else:
            time_bank.put_back(state)  # Or the restart would return what they have used, too.
            rounds.restart_clock(state, live)
    lifecycle.sit_in(state, seat)
    seat.leaving = False

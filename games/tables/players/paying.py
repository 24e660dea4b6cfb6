"""Pays for chips: from the house's wallet in one transaction, or from an operator's in two."""

from collections.abc import Callable

from ledger import books
from ledger.books import Posting
from ledger.core.refusals import Refusal
from ledger.models import User, WalletCall
from ledger.operators import credit, debits, delivery

from ..engine.locking import locked
from ..engine.state import TableState
from ..engine.view import Views, current_views


def buy_chips(
    table_id: int,
    player: User,
    buy_in: Posting,
    check: Callable[[TableState, bool], None],
    take: Callable[[TableState], None],
) -> Views:
    """`check` refuses what may not be, locks the wallets and the operator's account, and is told
    if the player has paid. `take` puts the chips in front of them."""
    debit = None
    if player.operator_id:
        delivery.send_rollbacks_for(buy_in.key)
    try:
        with locked(table_id) as state:
            if not books.already_posted(buy_in):
                check(state, False)
                if player.operator_id:
                    credit.require_available(player.operator_id, buy_in)
                    debit = debits.intend(player, buy_in)
                else:
                    take(state)
                    state.postings.append(buy_in)
    except credit.OverLimit as refusal:
        refusal.alert_staff()
        raise
    if debit is None:
        return state.views
    # No seat is kept meanwhile, or a slow wallet would hold up other operators' players.
    try:
        answer = debits.ask(debit)
        with locked(table_id) as state:
            if not books.already_posted(buy_in):
                payment = debits.accept(debit, answer)
                check(state, True)
                take(state)
                state.postings += [payment, buy_in]
    except Refusal as refusal:
        if debits.give_up(debit, refusal.code).status == WalletCall.Status.ACCEPTED:
            return current_views(table_id)  # A repeat of this request has seated it.
        raise
    # After any other error the debit stays pending, for a repeat to finish or a worker to undo.
    return state.views

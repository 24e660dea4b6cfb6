"""Deposits by card or bank. Counting a drawer cannot show that one of these was false.

Past the policy's threshold, the player's funds are held until a second person has checked them.
"""

from datetime import datetime

from django.db import transaction

from ...books import accounts
from ...controls import holds, oversight, persons, policy
from ...core import clock
from ...core.money import format_money
from ...core.refusals import Refusal
from ...models import Alert, Cause, Hold, Method, Transfer, User
from . import totals
from .causes import WINDOW

# A hold's reason never changes, so it names no sum.
REASON = "Large deposits by card or bank"


def hold_if_needed(cashier: User, player: User, method: str) -> None:
    """After a deposit, hold the funds if it must be checked. The caller has locked the wallet."""
    if method == Method.CASH:
        return
    if (since := _flagged_since(holds.on(player))) is None:
        threshold, since = policy.current().unchecked_deposits_above, _window_start(player)
        if threshold is None or player.is_practice or _deposited(player, since) <= threshold:
            return
    holds.place(cashier, player, REASON, Cause.DEPOSITS)
    hold = holds.standing().get(player=player)
    hold.deposit_flags.get_or_create(cashier=cashier, since=since)
    told, after = describe(total(hold)), {"since": since.isoformat()}
    oversight.log(cashier, "flag_deposits", f"user:{player.pk}", told, after=after)
    oversight.alert("cash", _about(player), _message(hold))
    for each in holds.standing().filter(player__in=persons.accounts_of(player.pk)):
        waiting = Alert.objects.filter(kind="cash", subject=_about(each.player), resolved_at=None)
        waiting.update(message=_message(each))


def total(hold: Hold | None) -> int:
    """Add up the deposits that must be checked before this hold is lifted."""
    return _deposited(hold.player, since) if hold and (since := _flagged_since(hold)) else 0


def describe(amount: int) -> str:
    return f"{format_money(amount)} was deposited by card or bank, and has yet to be checked."


@transaction.atomic
def lift_hold(supervisor: User, player: User, reason: str, checked: int = 0) -> Hold | None:
    """Lift a hold by hand, whatever its causes, and return it if there was one.

    If it covers unchecked deposits, the supervisor must have `checked` exactly their `total`.
    """
    reason = oversight.need_reason(reason)
    accounts.lock_wallet(player.pk)
    hold = holds.on(player)
    if hold and (cashiers := set(hold.deposit_flags.values_list("cashier", flat=True))):
        if checked != (amount := total(hold)):
            why = f"The hold stays. {describe(amount)} Check all of it, and confirm that sum."
            raise Refusal("deposits_unchecked", why)
        persons.require_different(
            cashiers,
            supervisor,
            f"hold:{hold.pk}",
            f"the deposits of {format_money(amount)} by card or bank for {player}",
            player_ids=[player.pk],
            refusal="Another supervisor must check a deposit that you took.",
        )
        subject = f"user:{player.pk}"
        oversight.log(supervisor, "check_deposits", subject, reason, after={"amount": amount})
        oversight.withdraw_alert("cash", _about(player), f"{supervisor} lifted the hold.")
        player.causes.filter(source=Cause.DEPOSITS).delete()
    return holds.lift(supervisor, player, reason)


def _flagged_since(hold: Hold | None) -> datetime | None:
    """The first flag fixes where the total starts, so no deposit ages out of it under a hold."""
    return hold.deposit_flags.values_list("since", flat=True).first() if hold else None


def _window_start(player: User) -> datetime:
    """The total starts again each time that a supervisor checks this person's deposits."""
    theirs, since = persons.accounts_of(player.pk), clock.now() - WINDOW
    checked = Hold.objects.filter(player__in=theirs, deposit_flags__isnull=False)
    return max([since, *filter(None, checked.values_list("lifted_at", flat=True))])


def _deposited(player: User, since: datetime) -> int:
    deposits = totals.in_wallets(persons.accounts_of(player.pk), since, Transfer.Kind.DEPOSIT)
    return totals.of(deposits.filter(transfer__payment__method__in=(Method.CARD, Method.BANK)))


def _message(hold: Hold) -> str:
    advice = "Their funds are on hold. Check with the bank that it came, and then lift the hold."
    return f"{hold.player}: {describe(total(hold))} {advice}"


def _about(player: User) -> str:
    return f"user:{player.pk}:unchecked"

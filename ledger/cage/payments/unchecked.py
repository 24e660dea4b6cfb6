"""Deposits by card or bank, which no count of a drawer would show to be false.

Past the policy's threshold, the player's funds are held until a second person has checked them.
"""

from datetime import datetime

from django.db.models import QuerySet

from ...controls import oversight, persons, policy
from ...core import clock
from ...core.money import format_money
from ...core.refusals import Refusal
from ...models import Alert, Hold, LogLine, Method, Transfer, User
from . import totals
from .causes import WINDOW

# A hold's reason never changes, so it names no sum.
REASON = "Large deposits by card or bank"
_FLAGGED, _CHECKED = "flag_deposits", "check_deposits"


def need_checking(player: User, hold: Hold | None) -> bool:
    """After a deposit by card or bank. `hold` is any that the player is under."""
    if hold and _flags(hold).exists():
        return True
    threshold = policy.current().unchecked_deposits_above
    if threshold is None or player.is_practice:
        return False
    return _deposited(player, _window_start(player)) > threshold


def flag(cashier: User, hold: Hold) -> None:
    """Once the funds are on hold, whether for this or for an earlier reason."""
    player = hold.player
    since = _flagged_since(hold) or _window_start(player)
    told = describe(_deposited(player, since))
    oversight.log(cashier, _FLAGGED, f"user:{player.pk}", told, after={"since": since.isoformat()})
    oversight.alert("cash", _about(player), _message(hold))
    for each in Hold.objects.filter(player__in=persons.accounts_of(player.pk), lifted_at=None):
        waiting = Alert.objects.filter(kind="cash", subject=_about(each.player), resolved_at=None)
        waiting.update(message=_message(each))


def total(hold: Hold | None) -> int:
    """What lifting this hold would vouch for: the deposits that were flagged, and all since."""
    return _deposited(hold.player, since) if hold and (since := _flagged_since(hold)) else 0


def describe(amount: int) -> str:
    return f"{format_money(amount)} was deposited by card or bank, and has yet to be checked."


def flagged_by(hold: Hold) -> set[int | None]:
    """The cashiers whose deposits passed the threshold as this hold was placed, or since."""
    return set(_flags(hold).values_list("actor", flat=True))


def check(supervisor: User, hold: Hold, reason: str, checked: int) -> None:
    """Lifting a hold vouches for its `total`, so the supervisor must have `checked` that sum."""
    player, subject = hold.player, f"user:{hold.player_id}"
    if cashiers := flagged_by(hold):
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
        oversight.log(supervisor, _CHECKED, subject, reason, after={"amount": amount})
        oversight.withdraw_alert("cash", _about(player), f"{supervisor} lifted the hold.")


def _flags(hold: Hold) -> QuerySet[LogLine]:
    flags = LogLine.objects.filter(subject=f"user:{hold.player_id}", action=_FLAGGED)
    return flags.filter(at__gte=hold.placed_at)


def _flagged_since(hold: Hold) -> datetime | None:
    """The first flag fixes where the total starts, so no deposit ages out of it under a hold."""
    first = _flags(hold).order_by("pk").first()
    return datetime.fromisoformat(first.after["since"]) if first else None


def _window_start(player: User) -> datetime:
    theirs, since = persons.accounts_of(player.pk), clock.now() - WINDOW
    checks = LogLine.objects.filter(subject__in=[f"user:{pk}" for pk in theirs], action=_CHECKED)
    return max([since, *checks.filter(at__gt=since).values_list("at", flat=True)])


def _deposited(player: User, since: datetime) -> int:
    deposits = totals.in_wallets(persons.accounts_of(player.pk), since, Transfer.Kind.DEPOSIT)
    return totals.of(deposits.filter(transfer__payment__method__in=(Method.CARD, Method.BANK)))


def _message(hold: Hold) -> str:
    advice = "Their funds are on hold. Check with the bank that it came, and then lift the hold."
    return f"{hold.player}: {describe(total(hold))} {advice}"


def _about(player: User) -> str:
    return f"user:{player.pk}:unchecked"

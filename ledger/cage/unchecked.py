"""Deposits by card or bank, which no count of a drawer would show to be false.

Past the policy's threshold, the player's funds are held until a second person has checked them.
"""

from django.utils import timezone

from .. import oversight, persons, policy
from ..models import Hold, LogLine, Method, Transfer, User
from ..money import format_money
from . import totals
from .approval import WINDOW

_FLAGGED, _CHECKED = "flag_deposits", "check_deposits"


def reason_to_hold(player: User) -> str:
    """After a deposit by card or bank. It is empty while they are within the threshold."""
    threshold = policy.current().unchecked_deposits_above
    if threshold is None or player.is_practice:
        return ""
    theirs, since = persons.accounts_of(player.pk), timezone.now() - WINDOW
    checks = LogLine.objects.filter(subject__in=[f"user:{pk}" for pk in theirs], action=_CHECKED)
    since = max([since, *checks.filter(at__gt=since).values_list("at", flat=True)])
    deposits = totals.in_wallets(theirs, since, Transfer.Kind.DEPOSIT)
    total = totals.of(deposits.filter(transfer__payment__method__in=(Method.CARD, Method.BANK)))
    if total <= threshold:
        return ""
    return f"{format_money(total)} was deposited by card or bank, and has yet to be checked."


def flag(cashier: User, player: User, reason: str) -> None:
    """Once the funds are on hold, whether for this or for an earlier reason."""
    oversight.log(cashier, _FLAGGED, f"user:{player.pk}", reason)
    advice = "Their funds are on hold. Check with the bank that it came, and then lift the hold."
    oversight.alert("cash", _about(player), f"{player}: {reason} {advice}")


def flagged_by(hold: Hold) -> set[int | None]:
    """The cashiers whose deposits passed the threshold as this hold was placed, or since."""
    flags = LogLine.objects.filter(subject=f"user:{hold.player_id}", action=_FLAGGED)
    return set(flags.filter(at__gte=hold.placed_at).values_list("actor", flat=True))


def check(supervisor: User, hold: Hold, reason: str) -> None:
    """Lifting a hold vouches for the deposits that were flagged under it."""
    player, subject = hold.player, f"user:{hold.player_id}"
    if cashiers := flagged_by(hold):
        persons.require_different(
            cashiers,
            supervisor,
            f"hold:{hold.pk}",
            f"the deposits by card or bank for {player}",
            player_ids=[player.pk],
            refusal="Another supervisor must check a deposit that you took.",
        )
        oversight.log(supervisor, _CHECKED, subject, reason)
        oversight.withdraw_alert("cash", _about(player), f"{supervisor} lifted the hold.")


def _about(player: User) -> str:
    return f"user:{player.pk}:unchecked"

"""Changes to a player's account that their tables must know of, or allow."""

from datetime import timedelta

from django.db import transaction

from ..controls import oversight
from ..core import clock
from ..core.refusals import Refusal
from ..core.tables import tables
from ..models import User
from . import exclusions, limits, users


def set_suspended(supervisor: User, player: User, suspended: bool, reason: str) -> None:
    """A suspended player finishes any round that they are in, and is then stood up."""
    users.set_suspended(supervisor, player, suspended, reason)
    tables().review(player)


def set_limit(player: User, kind: str, period: str, amount: int | None) -> str:
    outcome = limits.set_limit(player, kind, period, amount)
    tables().review(player)
    return outcome


def stay_away(player: User, days: int, *, exclude: bool) -> str:
    outcome = limits.stay_away(player, days, exclude=exclude)
    for account in exclusions.accounts_of(player) if exclude else [player]:
        tables().stand_up(account)
    return outcome


def exclude_at_desk(staff: User, player: User, days: int, reason: str) -> None:
    """One that the player has asked for. It is then theirs, and nobody can shorten it."""
    reason = oversight.need_reason(reason)
    if player.is_practice:
        raise Refusal("practice_player", "A practice player asks for nothing.")
    with transaction.atomic():
        exclusions.lock()
        player.refresh_from_db(fields=["excluded_until"])
        before = player.excluded_until
        exclusions.exclude(player, clock.now() + timedelta(days=days), staff)
        change = ({"until": at and at.isoformat()} for at in (before, player.excluded_until))
        oversight.log(staff, "record_exclusion", f"user:{player.pk}", reason, *change)
    for account in exclusions.accounts_of(player):
        tables().stand_up(account)

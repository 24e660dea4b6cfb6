"""What concerns a player across all of their tables."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, Sum

from ledger import accounts, adjustments, limits, oversight, people
from ledger.models import Adjustment, User
from ledger.refusals import Invalid, Refusal

from ..models import Wager
from . import seats


@transaction.atomic
def reset_password(cashier: User, player: User, reason: str) -> str:
    """Never while they are seated: the new password would show the cashier their cards."""
    reason = oversight.need_reason(reason)
    accounts.lock_wallet(player.pk)  # Sitting down takes the same lock.
    if player.is_practice:
        raise Refusal("practice_player", "Nobody signs in as a practice player.")
    if seats.tables_of(player):
        raise Refusal("player_seated", "The player must leave their tables first.")
    password = people.temporary_password()
    people.set_password(player, password, temporary=True)
    oversight.log(cashier, "reset_password", f"user:{player.pk}", reason, after={"temporary": True})
    return password


def set_suspended(supervisor: User, player: User, suspended: bool, reason: str) -> None:
    """A suspended player finishes any round that they are in, and is then stood up."""
    people.set_suspended(supervisor, player, suspended, reason)
    seats.review_everywhere(player)


def set_limit(player: User, kind: str, period: str, amount: int | None) -> None:
    limits.set_limit(player, kind, period, amount)
    seats.review_everywhere(player)


def stay_away(player: User, days: int, *, exclude: bool) -> None:
    limits.stay_away(player, days, exclude=exclude)
    seats.leave_everywhere(player)


def adjust(
    maker: User, player: User, amount: int, reason: str, key: str, round_id: int | None = None
) -> Adjustment:
    """A settled round is corrected only by an adjustment that names it."""
    if round_id is not None and not Wager.objects.filter(round=round_id, player=player).exists():
        raise Invalid("bad_round", f"{player.username} played in no ended round {round_id}.")
    return adjustments.ask(maker, player, amount, reason, key, round_id)


class Sitting(NamedTuple):
    since: datetime | None
    minutes: int
    net: int


def sitting(player: User, now: datetime) -> Sitting:
    """The present spell of play. Changing tables does not end it; half an hour away does."""
    recent = player.seats.filter(Q(left_at=None) | Q(left_at__gt=now - timedelta(days=2)))
    stays = [(left or now, joined) for joined, left in recent.values_list("joined_at", "left_at")]
    since = None
    for left, joined in sorted(stays, reverse=True):
        if left > (since or now) - timedelta(minutes=30):
            since = min(joined, since or now)
    if since is None:
        return Sitting(None, 0, 0)
    net = player.wagers.filter(ended_at__gte=since).aggregate(net=Sum("net", default=0))["net"]
    return Sitting(since, (now - since) // timedelta(minutes=1), int(net))

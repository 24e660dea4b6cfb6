"""A hold on a player's funds, which stops withdrawals, buy-ins and credits to an operator.

It is placed under the wallet's lock, which a withdrawal and a buy-in take before they ask.
"""

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Q, QuerySet

from ..books import accounts
from ..cage.payments import unchecked
from ..core import clock
from ..core.db import sql
from ..core.languages import say
from ..core.refusals import Forbidden
from ..models import Account, Hold, User, WalletCall
from ..users import standing as players
from . import oversight, policy


def standing() -> QuerySet[Hold]:
    return Hold.objects.filter(lifted_at=None)


def on(player: User) -> Hold | None:
    ever = sql.exists(Hold, player_id=player.pk)
    return standing().filter(player=player).first() if ever else None


def balance_and_held(user: User) -> tuple[int | None, bool]:
    """In one query, for what programs ask most often. Staff have no balance."""
    wallet = Account.objects.filter(name=accounts.wallet(user.pk))
    held = Exists(standing().filter(player=user))
    return wallet.values_list("balance", held).first() or (None, False)


def stopped_calls() -> Q:
    """Picks the wallet calls that must not be sent."""
    return Q(type=WalletCall.Type.CREDIT, player__in=standing().values("player"))


@transaction.atomic
def place(supervisor: User, player: User, reason: str) -> Hold:
    """If there is one already, it stands as it is."""
    reason = oversight.need_reason(reason)
    accounts.lock_wallet(player.pk)
    if earlier := on(player):
        return earlier
    oversight.log(supervisor, "hold", f"user:{player.pk}", reason, {"held": False}, {"held": True})
    return player.holds.create(reason=reason, placed_by=supervisor, placed_at=clock.now())


def place_for_suspension(supervisor: User, player: User, reason: str) -> Hold | None:
    """An operator's player makes no withdrawal that could wait: their chips go back as they are
    stood up. So the policy holds their funds. Gives the hold, if this placed one."""
    if player.operator_id and policy.current().suspended_withdrawals_wait and not on(player):
        return place(supervisor, player, reason)
    return None


def set_suspended(supervisor: User, player: User, suspended: bool, reason: str) -> None:
    if suspended:
        place_for_suspension(supervisor, player, reason)
    players.set_suspended(supervisor, player, suspended, reason)


@transaction.atomic
def lift(supervisor: User, player: User, reason: str, checked: int = 0) -> Hold | None:
    """Gives the hold that was lifted, if there was one. `checked` is the sum of the deposits by
    card or bank that the supervisor vouches for."""
    reason = oversight.need_reason(reason)
    accounts.lock_wallet(player.pk)
    if hold := on(player):
        unchecked.check(supervisor, hold, reason, checked)
        hold.lifted_by, hold.lifted_at, hold.lift_reason = supervisor, clock.now(), reason
        hold.save()
        change = {"held": True}, {"held": False}
        oversight.log(supervisor, "lift_hold", f"user:{player.pk}", reason, *change)
    return hold


def notice(player: User) -> str:
    """What a held player is told, which is never the reason. Empty for any other."""
    if not on(player):
        return ""
    if player.operator_id:
        return say(
            "Your funds here are on hold. Ask {operator} to put you in touch with a supervisor at"
            " {house}.",
            operator=player.operator,
            house=settings.CASINO_NAME,
        )
    return say("Your funds are on hold. Ask a supervisor at {house}.", house=settings.CASINO_NAME)


def require_none(player: User, *, for_staff: bool = False) -> None:
    if told := notice(player):
        to_staff = f"The funds of {player} are on hold. Ask a supervisor."
        raise Forbidden("funds_held", to_staff if for_staff else told)

"""A player's limits, breaks and reminder."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from ...core import clock
from ...core.roles import PLAYERS
from ...models import Limit, User
from ...web.fields import Amount, Body, Choice, Flag, Whole
from ...web.operations import Call, operation
from .. import exclusions, limits
from .me import Me


class WhichLimit(Body):
    kind = Choice({"deposit": _("Deposit"), "loss": _("Loss")}, label=_("Limit on"))
    period = Choice({"day": _("Day"), "week": _("Week"), "month": _("Month")}, label=_("Each"))


class NewLimit(WhichLimit):
    amount = Amount(
        0,
        allow_null=True,
        label=_("Amount"),
        hint=_("Leave it empty to lift the limit."),
        help_text="Null lifts the limit.",
    )


class StayAway(Body):
    days = Whole(most=exclusions.LONGEST_DAYS)
    exclude = Flag(default=False, help_text="Self-exclusion, rather than a break.")


class Reminder(Body):
    minutes = Whole(0, 24 * 60, label=_("Minutes between reminders"), hint=_("0: never."))


class LimitRow(serializers.ModelSerializer):
    used = serializers.SerializerMethodField()

    class Meta:
        model = Limit
        fields = ("kind", "period", "amount", "used", "pending_from", "pending_amount")

    def get_used(self, limit: Limit) -> int:
        return limits.used(limit, clock.now())


def _limits_of(player: User) -> Any:
    return LimitRow(player.limits.order_by("kind", "pk"), many=True).data


@operation(PLAYERS, gives=LimitRow(many=True))
def list_limits(call: Call) -> Any:
    """Your limits on deposits and losses"""
    return _limits_of(call.user)


@operation(PLAYERS, NewLimit, LimitRow(many=True))
def set_limit(call: Call) -> Any:
    """Set a limit. Tightening applies at once; loosening must be confirmed after 24 hours"""
    limits.set_limit(call.user, **call.data)
    return _limits_of(call.user)


@operation(PLAYERS, WhichLimit, LimitRow(many=True))
def confirm_limit(call: Call) -> Any:
    """Confirm a loosening that has waited 24 hours"""
    limits.confirm_limit(call.user, **call.data)
    return _limits_of(call.user)


@operation(PLAYERS, WhichLimit, LimitRow(many=True))
def cancel_limit_change(call: Call) -> Any:
    """Cancel a loosening that is waiting"""
    limits.cancel_change(call.user, **call.data)
    return _limits_of(call.user)


@operation(PLAYERS, StayAway, Me)
def stay_away(call: Call) -> Any:
    """Take a break or self-exclude. It cannot be shortened, and you can still withdraw"""
    exclusions.stay_away(call.user, **call.data)
    return Me(call.user).data


@operation(PLAYERS, Reminder, Me)
def set_reminder(call: Call) -> Any:
    """Choose how often you are reminded of your time and result"""
    limits.set_reminder(call.user, call.data["minutes"])
    return Me(call.user).data

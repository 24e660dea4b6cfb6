"""The caller's own play."""

from typing import Any

from rest_framework import serializers

from ledger.core import clock
from ledger.core.roles import PLAYERS
from ledger.web.fields import shape
from ledger.web.operations import Call, operation

from ..players import sittings

_SITTING = shape(
    "Sitting",
    since=serializers.DateTimeField(allow_null=True),
    minutes=serializers.IntegerField(),
    net=serializers.IntegerField(),
    reminder_minutes=serializers.IntegerField(),
)


@operation(PLAYERS, gives=_SITTING)
def get_sitting(call: Call) -> Any:
    """How long you have been playing, and your net result in that time"""
    return sittings.with_reminder(call.user, clock.now())

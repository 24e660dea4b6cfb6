"""Who is locked out for guessing at a password, as staff see it, and letting them back in."""

from collections import Counter
from datetime import datetime

from axes.models import AccessAttempt
from axes.utils import reset as reset_attempts
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from .. import oversight
from ..models import User


def locked_until(user: User) -> datetime | None:
    """When the last of their lock-outs ends. Each address has its own count."""
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    attempts = AccessAttempt.objects.filter(username=user.folded_name, attempt_time__gte=since)
    failures: Counter[str] = Counter()
    for attempt in attempts.order_by("-attempt_time"):
        failures[attempt.ip_address] += attempt.failures_since_start
        if failures[attempt.ip_address] >= settings.AXES_FAILURE_LIMIT:
            ends: datetime = attempt.attempt_time + settings.AXES_COOLOFF_TIME
            return ends
    return None


@transaction.atomic
def unlock(actor: User, user: User, reason: str) -> None:
    reason = oversight.need_reason(reason)
    change = {"locked_out": bool(locked_until(user))}, {"locked_out": False}
    reset_attempts(username=user.folded_name)
    oversight.log(actor, "unlock", f"user:{user.pk}", reason, *change)

"""What django-axes keeps of a failed sign-in, and how it refuses one who is locked out."""

from math import ceil
from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

from ledger import names
from ledger.models import User

from .. import errors


def counted_name(request: object, credentials: dict[str, Any] | None) -> str:
    """Every way of writing a name counts as one, just as it signs in. A name that is nobody's may
    be a password in the wrong box, so it is kept as a keyed hash."""
    typed = (credentials or {}).get("username") or ""
    if User.objects.filter(folded_name=(name := User.objects.key_for(typed))).exists():
        return name
    return salted_hmac("lock-out", names.typed_key(typed), algorithm="sha256").hexdigest()


@receiver(pre_save, sender=AccessAttempt)
def _drop_typed_data(instance: AccessAttempt, **_: Any) -> None:
    """Axes has no setting for this. It loads this module, for the name, before it saves a row."""
    instance.get_data = instance.post_data = ""


def refuse(request: HttpRequest, _: HttpResponse, credentials: dict[str, Any]) -> HttpResponse:
    """The lock-out ends when enough failures have aged. Each browser's have a row of their own."""
    response, failures = errors.locked_out(request), 0
    (attempts,) = AxesDatabaseHandler().get_user_attempts(request, credentials)
    for attempt in attempts.order_by("-attempt_time"):
        failures += attempt.failures_since_start
        if failures >= settings.AXES_FAILURE_LIMIT:
            left = attempt.attempt_time - get_cool_off_threshold()
            response["Retry-After"] = max(ceil(left.total_seconds()), 1)
            break
    return response

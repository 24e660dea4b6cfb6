"""The staff log, and alerts for supervisors."""

import logging
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Concat

from ..core import clock
from ..core.languages import say
from ..core.models import get_or_missing
from ..core.refusals import Invalid, Refusal
from ..models import Adjustment, Alert, CorrectionLine, LogLine, User

logger = logging.getLogger(__name__)


def need_reason(reason: str) -> str:
    if not reason.strip():
        raise Invalid("reason_needed", say("Give a reason."))
    return reason.strip()


def log(
    actor: User | None,
    action: str,
    subject: str,
    reason: str = "",
    before: dict[str, Any] | None = None,
    after: dict[str, Any] | None = None,
    *,
    at: datetime | None = None,
) -> None:
    """Call this in the transaction that does the deed, so that both happen or neither."""
    LogLine.objects.create(
        at=at or clock.now(),
        actor=actor,
        action=action,
        subject=subject,
        reason=reason,
        before=before or {},
        after=after or {},
    )


def alert(kind: str, subject: str, message: str, **about: Any) -> Alert:
    """Put something in the supervisors' queue, unless it is waiting there already."""
    details = {"message": message, "raised_at": clock.now(), **about}
    found, new = Alert.objects.get_or_create(
        kind=kind, subject=subject, resolved_at=None, defaults=details
    )
    if new:
        logger.warning("alert %s: %s", kind, subject)
    elif about.get("raised_by") and message not in found.message:
        # A person has more to say, and none of it may be lost.
        if len(found.message) > 5000:
            raise Refusal("already_raised", say("This is already waiting for a supervisor."))
        Alert.objects.filter(pk=found.pk).update(
            message=Concat("message", Value(f" {message}"), output_field=TextField())
        )
        found.refresh_from_db()
    return found


def withdraw_alert(kind: str, subject: str, why: str) -> None:
    """Close an alert whose cause has gone."""
    waiting = Alert.objects.filter(kind=kind, subject=subject, resolved_at=None)
    waiting.update(resolved_at=clock.now(), resolution=why)


@transaction.atomic
def resolve_alert(supervisor: User, alert_id: int, resolution: str, outcome: str = "") -> Alert:
    """A dispute that is given no outcome takes its `likely_outcome`."""
    found = get_or_missing(
        Alert.objects.select_for_update(no_key=True).filter(pk=alert_id), "alert"
    )
    if outcome and found.kind != "dispute":
        raise Invalid("not_a_dispute", "Only a dispute is upheld or rejected.")
    if found.resolved_at and outcome not in ("", found.outcome):
        ended = f"{found.outcome or 'answered'}, by {found.resolved_by}"
        raise Refusal("already_decided", f"Nothing was done: that dispute is already {ended}.")
    if found.resolved_at is None:
        found.resolution = need_reason(resolution)
        found.resolved_by, found.resolved_at = supervisor, clock.now()
        after: dict[str, Any] = {"open": False}
        if found.kind == "dispute":
            likely = Alert.objects.filter(pk=found.pk).values_list(likely_outcome(), flat=True)
            found.outcome = after["outcome"] = outcome or likely.get()
        found.save()
        change = {"open": True}, after
        log(supervisor, f"resolve_{found.kind}", f"alert:{found.pk}", found.resolution, *change)
    return found


def likely_outcome() -> Case:
    """Of a dispute: upheld if its player has been given something for that round, or is to be."""
    gain = Q(player=OuterRef("raised_by"), round_id=OuterRef("round_id"), amount__gt=0)
    adjusted = Exists(Adjustment.objects.filter(gain).exclude(status="rejected"))
    proposed = Exists(CorrectionLine.objects.filter(gain, correction__status="pending"))
    upheld = When(adjusted | proposed, then=Value(Alert.Outcome.UPHELD.value))
    return Case(upheld, default=Value(Alert.Outcome.REJECTED.value))


def disputes_of(player: User) -> QuerySet[Alert]:
    return Alert.objects.filter(kind="dispute", raised_by=player)


def unread_answers(player: User) -> QuerySet[Alert]:
    return disputes_of(player).filter(resolved_at__isnull=False, read_at=None)


def note_answers_read(player: User, round_id: int) -> None:
    if (unread := unread_answers(player).filter(round_id=round_id)).exists():
        unread.update(read_at=clock.now())

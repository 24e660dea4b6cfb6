"""Ends a player's dispute of a round together with the correction that pays them for it."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Q, QuerySet

from ...controls import oversight, persons
from ...core.refusals import Invalid, Refusal
from ...core.roles import SUPERVISORS
from ...models import Adjustment, Alert, Correction, CorrectionLine, User

UPHELD, REJECTED = Alert.Outcome.UPHELD, Alert.Outcome.REJECTED


@transaction.atomic
def answer(supervisor: User, alert_id: int, outcome: str, reason: str) -> Alert:
    """Uphold or reject a dispute. Giving the same outcome again changes nothing."""
    dispute = Alert.objects.select_for_update(no_key=True).get(pk=alert_id)
    if dispute.resolved_at:
        if outcome in ("", dispute.outcome):
            return dispute
        ended = f"{dispute.outcome or 'answered'}, by {dispute.resolved_by}"
        raise Refusal("already_decided", f"Nothing was done: that dispute is already {ended}.")
    if not outcome:
        raise Invalid("outcome_needed", "Say whether the dispute is upheld or rejected.")
    persons.require_not_own(supervisor, [dispute.raised_by_id or 0])
    if _payment_waits(dispute):
        why = "A correction that pays this player is waiting. Approving it upholds the dispute."
        raise Refusal("already_pending", why)
    if outcome == REJECTED and _payments(dispute).filter(decided_at__gte=dispute.raised_at):
        why = "The player has been paid for this round since they disputed it. Uphold the dispute."
        raise Refusal("dispute_paid", why)
    return oversight.close_alert(supervisor, dispute, reason, outcome)


def uphold_paid(request: Adjustment | Correction) -> None:
    """Uphold the disputes that an approved request pays, even those that had been rejected.

    A cashier's small adjustment closes none, so that a supervisor still reads each dispute.
    """
    if (decider := request.decided_by) and decider.roles & SUPERVISORS:
        for dispute in paid_by(request, lock=True):
            if dispute.outcome != UPHELD:
                oversight.close_alert(decider, dispute, request.reason, UPHELD)


def reopen_unpaid(request: Adjustment | Correction) -> None:
    """Reopen the upheld disputes that a rejected request has left with no payment."""
    for dispute in paid_by(request, lock=True):
        if dispute.outcome == UPHELD and not (_payments(dispute) or _payment_waits(dispute)):
            dispute.resolved_by = dispute.resolved_at = dispute.read_at = None
            dispute.outcome = dispute.resolution = ""
            dispute.save()
            subject, change = f"alert:{dispute.pk}", ({"open": False}, {"open": True})
            oversight.log(request.decided_by, "reopen_dispute", subject, request.reason, *change)


def paid_by(request: Adjustment | Correction, *, lock: bool = False) -> Iterator[Alert]:
    """Yield the latest dispute for each line that gives to a player for a round."""
    for player, amount, round_id in request.as_lines():
        if amount > 0 and round_id:
            theirs = oversight.disputes_of(player).filter(round_id=round_id).order_by("-pk")
            yield from (theirs.select_for_update(no_key=True) if lock else theirs)[:1]


def _gives(dispute: Alert) -> Q:
    return Q(player=dispute.raised_by_id, round_id=dispute.round_id, amount__gt=0)


def _payments(dispute: Alert, status: str = "posted") -> QuerySet[Adjustment]:
    return Adjustment.objects.filter(_gives(dispute), status=status)


def _payment_waits(dispute: Alert) -> bool:
    lines = CorrectionLine.objects.filter(_gives(dispute), correction__status="pending")
    return lines.exists() or _payments(dispute, "pending").exists()

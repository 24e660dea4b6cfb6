"""The proof and the reminder that a round's players are sent as it ends, if they asked."""

import time
from typing import Any

from ledger.core import clock
from ledger.models import User

from ..engine.loading import load_round
from ..history import proofs
from ..players import presence
from .viewers import PROOFS, REMINDERS, Shown, Viewer

# A reminder that is changed in another tab is noticed within this time.
_RECHECK_MINUTES = 5


def newly_ended(viewer: Viewer, shown: Shown) -> int | None:
    """Return the round's id, the first time that a seated viewer is shown that it has ended."""
    if viewer.wants.isdisjoint((PROOFS, REMINDERS)):
        return None
    round_ = shown.public["round"]
    if not round_ or round_["status"] == "live" or round_["id"] == viewer.ended_round:
        return None
    if viewer.credential.user_id not in shown.push.private:
        return None
    viewer.ended_round = int(round_["id"])
    return viewer.ended_round


def frames(round_id: int, viewers: list[Viewer]) -> list[tuple[Viewer, str, dict[str, Any]]]:
    """Return the frames to send, each as its viewer, its type and its fields."""
    ended, made = load_round(round_id), []
    for viewer in viewers:
        user_id = viewer.credential.user_id
        if REMINDERS in viewer.wants and time.monotonic() >= viewer.quiet_until:
            sitting = presence.with_reminder(User.objects.get(pk=user_id), clock.now())
            viewer.quiet_until = time.monotonic() + 60 * _minutes_of_quiet(sitting)
            made.append((viewer, "sitting", {"sitting": sitting}))
        if PROOFS in viewer.wants and ended and ended.seat_of(user_id) and not ended.by_hand:
            made.append((viewer, "proof", {"proof": proofs.proof_for(ended, user_id)}))
    return made


def _minutes_of_quiet(sitting: dict[str, Any]) -> int:
    every = sitting["reminder_minutes"]
    until_due: int = every - sitting["minutes"] % every - 1 if every else _RECHECK_MINUTES
    return min(until_due, _RECHECK_MINUTES)

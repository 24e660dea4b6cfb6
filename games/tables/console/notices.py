"""What staff are told above a table, beyond what its players see. Each lasts as its cause does."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils.text import capfirst

from ledger.controls import approvals, restrictions
from ledger.controls.restrictions import STOPPED_BY, Activity
from ledger.core import clock
from ledger.models import Alert, Request

from ...cards import shoes
from ...models import Replacement, Table, VoidRequest

ANSWER_SHOWN = timedelta(minutes=2)


def for_staff(table: Table) -> Iterator[tuple[str, str]]:
    """Each as a tone and a text."""
    if table.host:
        yield "", f"This is a private table, hosted by {table.host}. It needs no dealer."
    elif table.dealer_id is None and table.status != Table.Status.CLOSED:
        yield "bad", "This table has no dealer. Take it over, or ask a supervisor to name one."
    if table.status != Table.Status.CLOSED and shoes.lacks_reader(table):
        yield "bad", shoes.NO_READER
    for model in (VoidRequest, Replacement):
        if request := model.objects.filter(round=table.round_id or 0).order_by("pk").last():
            yield _about(request)
    call = Alert.objects.filter(kind="call", table_id=table.pk).order_by("pk").last()
    if call and call.resolved_at is None:
        yield "good", "A supervisor has been called."
    elif call and call.resolved_at and clock.now() - call.resolved_at < ANSWER_SHOWN:
        yield "", f"{call.resolved_by} answered the call: {call.resolution}"
    seated = dict(table.seats.filter(left_at=None).values_list("player", "player__username"))
    for player_id, found in restrictions.of_each(seated).items():
        # A hold stops no play, and a dealer has no need to know of it.
        if found := [each for each in found if each.code in STOPPED_BY[Activity.STAY]]:
            why = restrictions.summary(found)
            yield "bad", f"{seated[player_id]} leaves when this round ends: {why}."


def _about(request: Request) -> tuple[str, str]:
    if request.is_waiting:
        asked = f"{request.asked_by} asked for {approvals.describe(request)}: “{request.reason}”."
        return "", f"{asked} A supervisor must now approve it. Play goes on unless it is paused."
    return "good" if request.is_approved else "bad", capfirst(approvals.outcome(request))

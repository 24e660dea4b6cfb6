"""What staff are told above a table, beyond what its players see. Each lasts as its cause does."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils.text import capfirst

from ledger.controls import approvals
from ledger.core import clock
from ledger.models import Alert, Request, User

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
    seated = table.seats.filter(left_at=None).values("player")
    for player in User.objects.filter(pk__in=seated, suspended=True).order_by("username"):
        yield "bad", f"{player} is suspended, and leaves when this round ends."


def _about(request: Request) -> tuple[str, str]:
    if request.is_waiting:
        asked = f"{request.asked_by} asked for {approvals.describe(request)}: “{request.reason}”."
        return "", f"{asked} A supervisor must now approve it. Play goes on unless it is paused."
    return "good" if request.is_approved else "bad", capfirst(approvals.outcome(request))

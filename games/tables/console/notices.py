"""What staff are told above a table, beyond what its players see. Each lasts as its cause does."""

from collections.abc import Iterator
from datetime import timedelta

from ledger.core import clock
from ledger.models import Alert, LogLine, User

from ...cards import shoes
from ...models import Replacement, Table, VoidRequest

Status = VoidRequest.Status
ANSWER_SHOWN = timedelta(minutes=2)


def for_staff(table: Table) -> Iterator[tuple[str, str]]:
    """Each as a tone and a text."""
    if table.host:
        yield "", f"This is a private table, hosted by {table.host}. It needs no dealer."
    elif table.dealer_id is None and table.status != Table.Status.CLOSED:
        yield "bad", "This table has no dealer. Take it over, or ask a supervisor to name one."
    if table.status != Table.Status.CLOSED and shoes.lacks_reader(table):
        yield "bad", shoes.NO_READER
    if request := VoidRequest.objects.filter(round=table.round_id or 0).order_by("pk").last():
        yield from _void(request)
    if asked := Replacement.objects.filter(round=table.round_id or 0).order_by("pk").last():
        what = f"The replacement of card {asked.position + 1}"
        if asked.status == Status.PENDING and asked.round.ended_at is None:
            yield "", f"{what} waits for another supervisor."
        elif asked.status == Status.REJECTED:
            yield "bad", f"{what} was rejected by {asked.decided_by}."
    call = Alert.objects.filter(kind="call", table_id=table.pk).order_by("pk").last()
    if call and call.resolved_at is None:
        yield "good", "A supervisor has been called."
    elif call and call.resolved_at and clock.now() - call.resolved_at < ANSWER_SHOWN:
        yield "", f"{call.resolved_by} answered the call: {call.resolution}"
    seated = table.seats.filter(left_at=None).values("player")
    for player in User.objects.filter(pk__in=seated, suspended=True).order_by("username"):
        yield "bad", f"{player} is suspended, and leaves when this round ends."


def _void(request: VoidRequest) -> Iterator[tuple[str, str]]:
    what = f"round {request.round_id}"
    if request.status == Status.PENDING:
        asked = f"{request.asked_by} asked to void {what}: “{request.reason}”."
        yield "", f"{asked} Another supervisor must now approve it. Pause to hold the round."
    elif request.status == Status.APPROVED:
        yield "good", f"{request.decided_by or 'The house'} voided {what}."
    elif request.status == Status.LAPSED:
        yield "", f"The void of {what} lapsed, since the round finished first."
    else:
        lines = LogLine.objects.filter(subject=f"round:{request.round_id}", action="reject_void")
        why = lines.order_by("pk").values_list("reason", flat=True).last()
        yield "bad", f"{request.decided_by} rejected the void of {what}. {why or ''}".strip()

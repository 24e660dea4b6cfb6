"""Each gaming day's close, and its sign-off."""

from typing import Any

from rest_framework import serializers

from ledger.core.roles import READERS, SUPERVISORS
from ledger.web.fields import Body, Paging, Text, optional_text, page_of
from ledger.web.operations import Call, operation, page
from ledger.web.reports import Formats, or_workbook, wants_workbook, workbook

from ...models import DayClose
from ..close import sections, sign_off


class SignOff(Body):
    note = optional_text()
    digest = Text(64, default="", help_text="Of the close that you read. A changed one is refused.")


class SignOffRow(serializers.ModelSerializer):
    signed_by = serializers.CharField()
    self_approved = serializers.BooleanField(help_text="The only supervisor had a drawer that day.")

    class Meta:
        model = DayClose
        exclude = ("figures",)


class CloseOfDay(serializers.Serializer):
    day = serializers.DateField()
    has_ended = serializers.BooleanField()
    needs_note = serializers.BooleanField(help_text="Something waits, or a total does not tie.")
    digest = serializers.CharField(help_text="The SHA-256 of the figures.")
    signed = SignOffRow(allow_null=True)
    sealed = serializers.BooleanField(help_text="Whether a seal covers the sign-off.")
    blind = serializers.BooleanField(help_text="Your drawer is open, so its sums are left out.")
    figures = serializers.JSONField(
        source="shown", help_text="As they were signed, or else as they are now."
    )


@operation(READERS, Paging, page_of(SignOffRow))
def list_closes(call: Call) -> Any:
    """The sign-offs of gaming days, latest first"""
    return page(sign_off.signed(), call.data, SignOffRow)


@operation(READERS, Formats, or_workbook(CloseOfDay))
def get_close(call: Call, day: str) -> Any:
    """A gaming day's close. Write the day as 2026-01-31"""
    close = sign_off.of(sign_off.day_from(day), call.user)
    if wants_workbook(call.data):
        return workbook(call.user, "close", close.day, sections.for_workbook(close))
    return CloseOfDay(close).data


@operation(SUPERVISORS, SignOff, CloseOfDay, approves=True)
def sign_off_day(call: Call, day: str) -> Any:
    """Sign off a day that has ended

    It is refused to whoever had a drawer that day, unless they are the house's only supervisor
    and send a code. The same request again does nothing more.
    """
    return CloseOfDay(sign_off.sign(call.user, sign_off.day_from(day), **call.data)).data

"""The API for exports, seals and each gaming day's close."""

from typing import Any

from django.forms import HiddenInput
from rest_framework import serializers

from ledger.core.roles import READERS, SUPERVISORS
from ledger.models import Transfer
from ledger.web import downloads
from ledger.web.fields import (
    MAX_ID,
    Body,
    Days,
    Text,
    Whole,
    optional_text,
    period_of,
)
from ledger.web.operations import Call, list_operation, operation
from ledger.web.reports import Formats, or_workbook, wants_workbook, workbook

from ...models import DayClose, Export, Seal
from ...rules.registry import GAMES
from .. import exports, listings, rechecks
from ..close import sections, sign_off


class NewExport(Days, Body):
    export = serializers.ChoiceField(Export.Kind.values)
    format = serializers.ChoiceField(
        ("csv", "xlsx"), default="csv", help_text="A pack is a zip, and hands are PHH."
    )
    table = Whole(most=MAX_ID, required=False)
    game = serializers.ChoiceField(list(GAMES), required=False)
    player = Text(150, required=False, help_text="The player's name.")
    kind = serializers.ChoiceField(Transfer.Kind.values, required=False)


class ExportRow(serializers.ModelSerializer):
    percent = serializers.IntegerField(source="percent_done", read_only=True)
    url = serializers.SerializerMethodField()

    class Meta:
        model = Export
        exclude = ("started_at", "progress_at")

    def get_url(self, export: Export) -> str | None:
        return (
            f"/api/v1/exports/{export.pk}/file/" if export.status == Export.Status.READY else None
        )


@operation(READERS, NewExport, ExportRow, status=201)
def create_export(call: Call) -> Any:
    """Export an audit pack, hand histories, or entries or wagers for reading

    A small export is ready at once. Poll a large one until its `url` is set.
    """
    data = call.data
    filters = {name: data[name] for name in listings.FILTERS if name in data}
    made = exports.ask(call.user, data["export"], data["format"], period_of(data), filters)
    return ExportRow(made).data


@list_operation(READERS, ExportRow)
def list_exports(call: Call) -> Any:
    """Exports"""
    return Export.objects.all()


@operation(READERS, gives=ExportRow)
def get_export(call: Call, export_id: int) -> Any:
    """An export's progress"""
    return ExportRow(exports.find(export_id)).data


@operation(READERS, gives={(200, "*/*"): bytes})
def download_export(call: Call, export_id: int) -> Any:
    """An export's file"""
    export = exports.find(export_id)
    return downloads.file_response(export.file_name, *exports.ready_file(export))


class SealRow(serializers.ModelSerializer):
    checked_at = serializers.DateTimeField(
        allow_null=True, help_text="Null until it is first checked."
    )
    fault = serializers.CharField(allow_null=True, help_text="What that check found, if anything.")

    class Meta:
        model = Seal
        fields = ("id", "since", "until", "checked_at", "fault")


@list_operation(READERS, SealRow)
def list_seals(call: Call) -> Any:
    """The seals, and when the rows under each were last checked"""
    return rechecks.listed()


class SignOff(Body):
    note = optional_text()
    digest = optional_text(
        64, widget=HiddenInput, help_text="The close's `digest`. Refused if it has changed."
    )


class SignOffRow(serializers.ModelSerializer):
    signed_by = serializers.CharField()
    self_approved = serializers.BooleanField(help_text="The only supervisor had a drawer that day.")

    class Meta:
        model = DayClose
        exclude = ("figures",)


class CloseOfDay(serializers.Serializer):
    day = serializers.DateField()
    has_ended = serializers.BooleanField()
    needs_note = serializers.BooleanField(help_text="Something is waiting, or a total differs.")
    digest = serializers.CharField(help_text="The SHA-256 of the figures.")
    signed = SignOffRow(allow_null=True)
    sealed = serializers.BooleanField(help_text="Whether a seal covers the sign-off.")
    blind = serializers.BooleanField(help_text="Your drawer is open, so its sums are left out.")
    figures = serializers.JSONField(
        source="shown", help_text="The figures as signed, or the current ones if unsigned."
    )


@list_operation(READERS, SignOffRow)
def list_closes(call: Call) -> Any:
    """The sign-offs of gaming days, latest first"""
    return sign_off.signed()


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

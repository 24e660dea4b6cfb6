"""Exports and reports, for auditors and supervisors."""

from typing import Any

from rest_framework import serializers

from ledger.core import clock
from ledger.core.days import Period
from ledger.core.refusals import Forbidden, Missing
from ledger.core.roles import DEALERS, READERS, Role
from ledger.models import Transfer, User
from ledger.web import downloads
from ledger.web.fields import (
    MAX_ID,
    Body,
    Days,
    Paging,
    Text,
    Whole,
    grown_choice,
    page_of,
    period_of,
)
from ledger.web.operations import Call, operation, page
from ledger.web.reports import ReportDays, or_workbook, wants_workbook, workbook

from ...models import Export, Seal
from ...rules.registry import GAMES
from .. import exports, listings, rechecks
from ..reports import real_cards, returns, revenue, sections


class NewExport(Days, Body):
    export = serializers.ChoiceField(Export.Kind.values)
    format = serializers.ChoiceField(
        ("csv", "xlsx"), default="csv", help_text="A pack is a zip, and hands are PHH."
    )
    table = Whole(most=MAX_ID, required=False)
    game = serializers.ChoiceField(list(GAMES), required=False)
    player = Text(150, required=False, help_text="The player's name.")
    kind = grown_choice(Transfer.Kind.values, "7060c0410cca7ca5", required=False)


class Shift(ReportDays):
    dealer = Text(150, required=False, help_text="A name. Only a supervisor may give another's.")


class ExportRow(serializers.ModelSerializer):
    percent = serializers.SerializerMethodField()
    url = serializers.SerializerMethodField()

    class Meta:
        model = Export
        exclude = ("started_at", "progress_at")

    def get_percent(self, export: Export) -> int:
        return exports.percent_done(export)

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


@operation(READERS, Paging, page_of(ExportRow))
def list_exports(call: Call) -> Any:
    """Exports"""
    return page(Export.objects.all(), call.data, ExportRow)


@operation(READERS, gives=ExportRow)
def get_export(call: Call, export_id: int) -> Any:
    """An export's progress"""
    return ExportRow(exports.find(export_id)).data


@operation(READERS, gives={(200, "*/*"): bytes})
def download_export(call: Call, export_id: int) -> Any:
    """An export's file"""
    export = exports.find(export_id)
    return downloads.file_response(exports.file_name(export), *exports.ready_file(export))


def _days(call: Call, default: int) -> Any:
    return revenue.recent(call.data.get("from"), call.data.get("to"), clock.now(), default)


@operation(READERS, ReportDays, or_workbook(dict))
def get_takings(call: Call) -> Any:
    """Revenue, money owed, large wins, voids and adjustments. Default: the last week

    `rounds` counts every finished round, and `played` leaves out those in which everyone passed.
    `house`, `commission` and `total` are of all play. `practice_house`, `practice_commission` and
    `practice` are practice players' parts of them, and `revenue` is `total` less `practice`.
    """
    report = revenue.report_for(call.user, *(days := _days(call, 7)))
    if wants_workbook(call.data):
        return workbook(call.user, "revenue", Period(*days), sections.of_revenue(report))
    return vars(report)


@operation(READERS, ReportDays, or_workbook(dict))
def get_returns(call: Call) -> Any:
    """Each house game's actual return to player beside the exact one. Default: the last 90 days"""
    found = returns.returns(period := Period(*_days(call, returns.WATCHED_DAYS)))
    if wants_workbook(call.data):
        return workbook(call.user, "returns", period, sections.of_returns(found))
    return {"series": found}


@operation(DEALERS, Shift, or_workbook(dict))
def get_shift(call: Call) -> Any:
    """The rounds that a dealer dealt, tied to the ledger. Default: yours, today"""
    name = User.objects.key_for(call.data.get("dealer", call.user.username))
    dealer = User.objects.filter(folded_name=name, is_staff=True).first()
    if dealer != call.user and Role.SUPERVISOR not in call.user.roles:
        raise Forbidden("forbidden", "Only a supervisor may read another's shift.")
    if dealer is None:
        raise Missing("dealer")
    dealt = revenue.shift(dealer, period := Period(*_days(call, 1)))
    if wants_workbook(call.data):
        return workbook(call.user, "shift", period, sections.of_shift(dealt))
    return dealt


@operation(READERS, ReportDays, or_workbook(dict))
def get_card_report(call: Call) -> Any:
    """Each dealer's and table's real cards against chance. Default: the last 30 days"""
    found = real_cards.against_chance(period := Period(*_days(call, real_cards.WATCHED_DAYS)))
    if wants_workbook(call.data):
        return workbook(call.user, "cards", period, sections.of_cards(found))
    return {"results": found}


class SealRow(serializers.ModelSerializer):
    checked_at = serializers.DateTimeField(allow_null=True, help_text="Null until its first turn.")
    fault = serializers.CharField(allow_null=True, help_text="What that check found, if anything.")

    class Meta:
        model = Seal
        fields = ("id", "since", "until", "checked_at", "fault")


@operation(READERS, Paging, page_of(SealRow))
def list_seals(call: Call) -> Any:
    """The seals, and when the rows under each were last checked"""
    return page(rechecks.listed(), call.data, SealRow)

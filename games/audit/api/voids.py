"""The void report."""

from typing import Any

from rest_framework import serializers

from ledger.core import clock
from ledger.core.days import Period
from ledger.core.roles import READERS
from ledger.web.fields import shape
from ledger.web.operations import Call, operation
from ledger.web.reports import ReportDays, or_workbook, wants_workbook, workbook

from ..reports import revenue, sections, voids


def _net(meaning: str) -> serializers.IntegerField:
    return serializers.IntegerField(allow_null=True, help_text=meaning)


class VoidPlayer(serializers.Serializer):
    player = serializers.IntegerField()
    name = serializers.CharField()
    staked = serializers.IntegerField()
    would_have_paid = _net("Their net result, staying in. Null where it cannot be known.")
    if_all_stayed = _net("The same, and at poker what checking and calling to the end gives.")
    if_all_timed_out = _net("Their net result had nobody made another move.")


class VoidRound(serializers.Serializer):
    round = serializers.IntegerField()
    table = serializers.IntegerField()
    table_name = serializers.CharField()
    game = serializers.CharField()
    ended_at = serializers.DateTimeField()
    dealer = serializers.CharField(allow_null=True)
    reason = serializers.CharField(allow_blank=True)
    asked_by = serializers.CharField(allow_null=True)
    approved_by = serializers.CharField(allow_null=True)
    staked = serializers.IntegerField()
    would_have_paid = _net("The sum of its players'.")
    unknown = serializers.ChoiceField(list(voids.WHY_UNKNOWN), allow_null=True)
    why_unknown = serializers.CharField(allow_null=True)
    players = VoidPlayer(many=True)


@operation(READERS, ReportDays, or_workbook(shape("VoidReport", results=VoidRound(many=True))))
def get_void_report(call: Call) -> Any:
    """What each void round would have paid, or why that is not known. Default: the last week"""
    days = revenue.recent(call.data.get("from"), call.data.get("to"), clock.now(), 7)
    found = voids.report(Period(*days))
    if wants_workbook(call.data):
        return workbook(call.user, "voids", Period(*days), sections.of_voids(found))
    return {"results": VoidRound(found, many=True).data}

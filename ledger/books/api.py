"""The books and the staff log, for auditors and supervisors."""

from typing import Any

from rest_framework import serializers

from ..core.roles import READERS
from ..models import Account, Entry, LogLine
from ..users.api.me import StatementRow
from ..web.operations import Call, list_operation


class AccountRow(serializers.ModelSerializer):
    kind = serializers.ChoiceField(Account.Kind.values)
    head = serializers.CharField(allow_blank=True)

    class Meta:
        model = Account
        exclude = ("stamp_us",)


class EntryRow(StatementRow):
    class Meta:
        model = Entry
        fields = (*StatementRow.Meta.fields, "transfer", "hash")


class LogRow(serializers.ModelSerializer):
    reason = serializers.CharField(allow_blank=True)

    class Meta:
        model = LogLine
        fields = "__all__"


@list_operation(READERS, AccountRow)
def list_accounts(call: Call) -> Any:
    """The ledger's accounts"""
    return Account.objects.all()


@list_operation(READERS, EntryRow, by="sequence")
def list_entries(call: Call, account_id: int) -> Any:
    """One account's entries"""
    return Entry.objects.filter(account=account_id).select_related("transfer")


@list_operation(READERS, LogRow)
def list_staff_log(call: Call) -> Any:
    """The staff log"""
    return LogLine.objects.all()

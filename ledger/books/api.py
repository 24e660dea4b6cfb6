"""The books and the staff log, for auditors and supervisors."""

from typing import Any

from rest_framework import serializers

from ..core.roles import READERS
from ..models import Account, Entry, LogLine
from ..users.api.me import StatementRow
from ..web.fields import Paging, grown_choice, page_of
from ..web.operations import Call, operation, page


class AccountRow(serializers.ModelSerializer):
    kind = grown_choice(Account.Kind.values, "769e059790d42790")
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


@operation(READERS, Paging, page_of(AccountRow))
def list_accounts(call: Call) -> Any:
    """The ledger's accounts"""
    return page(Account.objects.all(), call.data, AccountRow)


@operation(READERS, Paging, page_of(EntryRow))
def list_entries(call: Call, account_id: int) -> Any:
    """One account's entries"""
    entries = Entry.objects.filter(account=account_id).select_related("transfer")
    return page(entries, call.data, EntryRow, "sequence")


@operation(READERS, Paging, page_of(LogRow))
def list_staff_log(call: Call) -> Any:
    """The staff log"""
    return page(LogLine.objects.all(), call.data, LogRow)

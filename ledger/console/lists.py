"""The console's lists of players and money, and who may read each."""

import re
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.html import format_html

from ..cage import cashier
from ..models import Account, Adjustment, Entry, LogLine, User, name_key
from ..money import format_money
from ..people import users
from ..roles import CASHIERS, READERS
from ..web.filters import signed
from ..web.listing import Listing, column, link, time_of
from .log import StaffLog


class Players(Listing):
    slug, heading, roles = "players", "Players", CASHIERS | READERS
    search_help_text = "Name or number"
    ordering = ("username",)
    list_display = (
        column("Player", lambda user: link("admin:player", user.pk, user.username), "username"),
        column("#Wallet", lambda user: format_money(user.balance)),
        column("Standing", lambda user: user.barred(timezone.now()).replace("_", " ") or "good"),
        column("Kind", lambda user: "practice" if user.is_practice else "person"),
    )

    def rows(self) -> QuerySet[Any]:
        return users.players()

    def search(self, typed: str, number: int | None) -> Q:
        meant = Q(folded_name=User.objects.key_for(typed)) | Q(pk=number)
        return meant | Q(folded_name__contains=name_key(typed))


class Accounts(Listing):
    slug, heading, roles = "accounts", "Accounts", READERS
    search_help_text = "Account or player"
    ordering = ("pk",)
    list_filter = ("kind",)
    list_select_related = ("player",)
    list_display = (
        column("Account", lambda a: format_html('<a href="../entries/?q={0}">{0}</a>', a.name)),
        "player",
        column("#Balance", lambda account: format_money(account.balance), "balance"),
        column("#Entries", lambda account: account.sequence, "sequence"),
    )

    def search(self, typed: str, number: int | None) -> Q:
        return Q(name__startswith=typed) | Q(player__folded_name=User.objects.key_for(typed))


class Entries(Listing):
    slug, heading, roles, dated_by = "entries", "Entries", READERS, "at"
    search_help_text = "Account, player or round number"
    list_filter = ("transfer__kind",)
    list_select_related = ("account", "transfer__player")
    list_display = (
        time_of("at"),
        column("Transfer", lambda entry: entry.transfer_id),
        column("Account", lambda entry: entry.account.name),
        column("Kind", lambda entry: entry.transfer.get_kind_display()),
        column("#Amount", lambda entry: signed(entry.amount)),
        column("#Balance", lambda entry: format_money(entry.balance_after)),
        column("Player", lambda entry: entry.transfer.player),
        column("Round", lambda entry: link("round", entry.transfer.round_id)),
        column("Reason", lambda entry: entry.transfer.reason),
    )

    def search(self, typed: str, number: int | None) -> Q:
        if number:
            return Q(transfer__round_id=number)
        named = Account.objects.filter(
            Q(name=typed) | Q(player__folded_name=User.objects.key_for(typed))
        )
        return Q(account__in=named.values("pk"))


class Receipts(Listing):
    slug, heading, roles, dated_by = "receipts", "Receipts", CASHIERS | READERS, "at"
    search_help_text = "Receipt number or player"
    ordering = ("-sequence",)
    list_display = (
        column(
            "Receipt", lambda entry: link("admin:receipt", entry.sequence, cashier.reference(entry))
        ),
        time_of("at"),
        column("Kind", lambda entry: entry.transfer.get_kind_display()),
        column("Player", lambda entry: entry.transfer.player),
        column("#Amount", lambda entry: format_money(entry.transfer.amount)),
        column("Cashier", lambda entry: entry.transfer.actor),
    )

    def rows(self) -> QuerySet[Any]:
        return cashier.receipts()

    def search(self, typed: str, number: int | None) -> Q:
        if found := re.fullmatch(r"([0-9]{1,15})/[0-9-]+", typed):
            numbered = self.rows().filter(sequence=found[1])
            return Q(pk__in=[each.pk for each in numbered if cashier.reference(each) == typed])
        return Q(sequence=number or 0) | Q(
            transfer__player__folded_name=User.objects.key_for(typed)
        )


class Adjustments(Listing):
    slug, heading, roles, dated_by = "adjustments", "Adjustments", CASHIERS | READERS, "asked_at"
    search_help_text = "Player or member of staff"
    list_filter = ("status",)
    list_select_related = ("player", "asked_by", "decided_by")
    list_display = (
        time_of("asked_at"),
        column("Player", lambda row: link("admin:player", row.player_id, row.player)),
        column("#Amount", lambda row: signed(row.amount)),
        *("reason", "round_id", "status", "asked_by", "decided_by"),
    )

    def search(self, typed: str, number: int | None) -> Q:
        return Q(player__folded_name=User.objects.key_for(typed)) | Q(
            asked_by__folded_name=User.objects.key_for(typed)
        )


LISTS: list[tuple[type[Model], type[Listing]]] = [
    (User, Players),
    (Account, Accounts),
    (Entry, Entries),
    (Entry, Receipts),
    (Adjustment, Adjustments),
    (LogLine, StaffLog),
]

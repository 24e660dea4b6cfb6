"""The console's lists, and who may read each."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.html import format_html

from ledger import cashier, people
from ledger.models import Account, Adjustment, Entry, LogLine, User, fold
from ledger.money import format_money
from ledger.roles import CASHIERS, DEALERS, READERS

from ..formats import game_title, signed
from ..models import Round, Table, Wager
from ..rules.registry import GAMES
from .listing import Listing, column, link, one_of, time_of
from .log import StaffLog

BY_GAME = one_of("game", {key: game.title for key, game in GAMES.items()})


class Tables(Listing):
    slug, heading, roles = "tables", "All tables", DEALERS | READERS
    search_help_text = "Table name or number"
    list_filter = ("status", BY_GAME)
    list_select_related = ("dealer",)
    list_display = (
        column("Table", lambda table: link("admin:table", table.pk, table.name), "name"),
        column("Game", lambda table: game_title(table.game)),
        column("Limits", lambda table: table.rules.limits(format_money)),
        "dealer",
        "status",
    )

    def search(self, typed: str, number: int | None) -> Q:
        return Q(name__icontains=typed) | Q(pk=number)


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
        return people.players()

    def search(self, typed: str, number: int | None) -> Q:
        return Q(folded_name__contains=fold(typed)) | Q(pk=number)


class Rounds(Listing):
    slug, heading, roles, dated_by = "rounds", "Ended rounds", READERS, "ended_at"
    search_help_text = "Round number, player, or a time such as 2026-01-31 21:45"
    list_filter = (one_of("status", {"finished": "Finished", "void": "Void"}), BY_GAME)
    list_select_related = ("table", "dealer")
    list_display = (
        column("Round", lambda ended: link("round", ended.pk)),
        time_of("ended_at", "Ended"),
        "table",
        column("Players", lambda ended: ", ".join(seat["name"] for seat in ended.seats)),
        "dealer",
        "status",
        column("#House", lambda ended: signed(ended.house), "house"),
        column("#Commission", lambda ended: format_money(ended.commission), "commission"),
    )

    def rows(self) -> QuerySet[Any]:
        return Round.objects.filter(status__in=(Round.Status.FINISHED, Round.Status.VOID))

    def search(self, typed: str, number: int | None) -> Q:
        played = Wager.objects.filter(player__folded_name=fold(typed)).values("round")
        found = Q(pk=number) | Q(pk__in=played)
        with suppress(ValueError, OverflowError):
            minute = timezone.make_aware(datetime.strptime(typed, "%Y-%m-%d %H:%M"))  # noqa: DTZ007
            found |= Q(started_at__lt=minute + timedelta(minutes=1), ended_at__gte=minute)
        return found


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
        return Q(name__startswith=typed) | Q(player__folded_name=fold(typed))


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
        named = Account.objects.filter(Q(name=typed) | Q(player__folded_name=fold(typed)))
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
        return Q(sequence=number or 0) | Q(transfer__player__folded_name=fold(typed))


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
        return Q(player__folded_name=fold(typed)) | Q(asked_by__folded_name=fold(typed))


LISTS: list[tuple[type[Model], type[Listing]]] = [
    (Table, Tables),
    (User, Players),
    (Round, Rounds),
    (Account, Accounts),
    (Entry, Entries),
    (Entry, Receipts),
    (Adjustment, Adjustments),
    (LogLine, StaffLog),
]

"""The console's lists of players and money, and who may read each."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.urls import reverse

from ..cage.corrections.console import Corrections, Debts
from ..cage.drawers.console import Shifts
from ..cage.payments import cashier
from ..cage.payments.console import Payouts
from ..controls import holds, restrictions
from ..controls.console.log import StaffLog
from ..core.roles import CASHIERS, READERS
from ..core.tables import tables
from ..models import (
    Account,
    Adjustment,
    Correction,
    Debt,
    Entry,
    LogLine,
    Method,
    Shift,
    Transfer,
    User,
    WalletCall,
    Withdrawal,
    name_key,
)
from ..operators.console import WalletCalls
from ..users import users
from ..web.columns import Column, Money, Number, Signed, Time
from ..web.listing import Listing, name_tables, one_of, only, to
from ..web.searching import Term
from .accounts import CAGE

_KINDS = {name_key(label): kind for kind, label in Transfer.Kind.choices}
_GIVEN_BY_A_PERSON = Q(transfer__actor__isnull=False, transfer__reason__gt="")
_HELD = Q(pk__in=holds.standing().values("player"))


class Players(Listing):
    slug, heading, roles = "players", "Players", CASHIERS | READERS
    search_help_text = "Name or number"
    numbers = ("pk",)
    ordering = ("username",)
    list_filter = (one_of("funds", {"held": "Funds on hold"}, held=_HELD),)
    list_display = (
        Column("Player", "username", "username", link=to("admin:player")),
        Money("Wallet", "balance", "balance"),
        Column("Standing", "standing"),
        Column("Kind", lambda user: "practice" if user.is_practice else "person"),
        Column("Operator", "operator", "operator__name"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        return users.players().select_related("operator")

    def prepare(self, rows: Iterable[Any]) -> None:
        found = restrictions.of_each([row.pk for row in rows])
        for row in rows:
            row.standing = restrictions.summary(found[row.pk])

    def matches(self, term: Term) -> Iterator[Q]:
        yield from super().matches(term)
        yield Q(folded_name=User.objects.key_for(term.text))
        yield Q(folded_name__contains=name_key(term.text))
        yield Q(external_id=term.text) | Q(operator__name__iexact=term.text)


class Accounts(Listing):
    slug, heading, roles = "accounts", "Accounts", READERS
    search_help_text = "Account, player or table"
    people, tables, amounts = ("player",), ("table_id",), ("balance",)
    ordering = ("pk",)
    list_filter = ("kind",)
    list_select_related = ("player",)
    list_display = (
        Column("Account", "name", link=lambda row: f"{reverse('admin:entries')}?q={row.name}"),
        Column("Player", "player", "player__username", link=to("admin:player", "player_id")),
        Column("Table", "table_name"),
        Money("Balance", "balance", "balance"),
        Number("Entries", "sequence", "sequence"),
    )

    def prepare(self, rows: Iterable[Any]) -> None:
        name_tables(rows)

    def matches(self, term: Term) -> Iterator[Q]:
        yield from super().matches(term)
        yield Q(name__startswith=term.text)


class Entries(Listing):
    slug, heading, roles, dated_by = "entries", "Entries", READERS, "at"
    search_help_text = "Account, player, table, round, transfer, amount, reason or time"
    people, tables = ("transfer__player",), ("transfer__table_id",)
    amounts = ("transfer__amount",)
    # By time first, so that the index which finds a day also sorts it.
    ordering = ("-at", "-pk")
    list_filter = ("transfer__kind", only("player", "transfer__player"))
    list_select_related = ("account", "transfer__player")
    list_display = (
        Time("Time", "at"),
        Column("Transfer", "transfer_id"),
        Column("Account", "account.name"),
        Column("Kind", lambda entry: entry.transfer.get_kind_display()),
        Signed("Amount", "amount", "amount"),
        Money("Balance", "balance_after"),
        Column("Player", "transfer.player"),
        Column("Table", "table_name"),
        Column("Round", "round_id", link=to("round", "round_id")),
        Column("Reason", "transfer.reason"),
    )

    def prepare(self, rows: Iterable[Any]) -> None:
        names = tables().names({row.transfer.table_id for row in rows})
        for row in rows:
            row.table_name, row.round_id = names.get(row.transfer.table_id), row.transfer.round_id

    def matches(self, term: Term) -> Iterator[Q]:
        accounts = list(Account.objects.filter(name=term.text).values_list("pk", flat=True))
        yield Q(account__in=accounts)
        if not (accounts and ":" in term.text):  # Nothing else has such a name.
            yield from super().matches(term)
            if term.number is None and not term.span:
                # Play gives reasons too, such as "ante", but never a name or an amount.
                whose = _GIVEN_BY_A_PERSON if term.named or term.amount else Q()
                yield whose & Q(transfer__reason__icontains=term.text)
        if term.number is not None:  # Found first, since no index serves an OR of two tables.
            numbered = Transfer.objects.filter(Q(pk=term.number) | Q(round_id=term.number))
            yield Q(transfer__in=list(numbered.values_list("pk", flat=True)))
        if kind := _KINDS.get(name_key(term.text)):
            yield Q(transfer__kind=kind)


class Receipts(Listing):
    slug, heading, roles, dated_by = "receipts", "Receipts", CASHIERS | READERS, "at"
    search_help_text = "Receipt number, player, cashier, amount, reference or time"
    people, numbers = ("transfer__player", "transfer__actor"), ("sequence",)
    amounts, texts = ("amount",), ("transfer__kind", "transfer__reason", "payment_reference")
    ordering = ("-at", "-sequence")
    list_filter = (
        one_of("transfer__kind", {"deposit": "Deposit", "withdrawal": "Withdrawal"}),
        one_of("method", {way: way.capitalize() for way in Method.values}),
        only("shift", "shift"),
        only("player", "transfer__player"),
    )
    list_display = (
        Column("Receipt", cashier.reference, "sequence", link=to("admin:receipt", "sequence")),
        Time("Time", "at"),
        Column("Kind", lambda entry: entry.transfer.get_kind_display()),
        Column("Player", "transfer.player"),
        Money("Amount", "transfer.amount", "transfer__amount"),
        Column("Cashier", "transfer.actor"),
        Column("Note", "transfer.reason"),
        Column("Method", lambda entry: entry.method.capitalize()),
        Column("Reference", "payment_reference"),
        Column("Shift", "shift"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        """By the account's id too, or the database cannot tell which index has them in order."""
        return cashier.receipts().filter(account=Account.objects.get(name=CAGE))

    def matches(self, term: Term) -> Iterator[Q]:
        # Or the database would read through every transfer of play.
        outside_play = Q() if term.span or term.number else Q(transfer__round_id=None)
        yield from (outside_play & each for each in super().matches(term))
        if found := re.fullmatch(r"([0-9]{1,15})/[0-9-]+", term.text):
            numbered = cashier.receipts().filter(sequence=found[1])
            yield Q(pk__in=[each.pk for each in numbered if cashier.reference(each) == term.text])


class Adjustments(Listing):
    slug, heading, roles, dated_by = "adjustments", "Adjustments", CASHIERS | READERS, "asked_at"
    search_help_text = "Player, member of staff, round, amount, reason or time"
    people, numbers = ("player", "asked_by", "decided_by"), ("round_id",)
    amounts, texts = ("amount",), ("reason", "note", "status")
    list_filter = ("status", only("player", "player"))
    list_select_related = ("player", "asked_by", "decided_by")
    list_display = (
        Time("Time", "asked_at"),
        Column("Player", "player", link=to("admin:player", "player_id")),
        Signed("Amount", "amount", "amount"),
        Column("Reason", "reason"),
        Column("Staff note", "note"),
        Column("Round", "round_id", "round_id", link=to("round", "round_id")),
        Column("Status", lambda row: row.get_status_display(), "status"),
        Column("Asked by", "asked_by", "asked_by__username"),
        Column("Decided by", "decided_by", "decided_by__username"),
    )


LISTS: list[tuple[type[Model], type[Listing]]] = [
    (User, Players),
    (Account, Accounts),
    (Entry, Entries),
    (Entry, Receipts),
    (Adjustment, Adjustments),
    (Correction, Corrections),
    (Debt, Debts),
    (Shift, Shifts),
    (Withdrawal, Payouts),
    (LogLine, StaffLog),
    (WalletCall, WalletCalls),
]

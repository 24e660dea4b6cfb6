"""The console's lists of players and money, and who may read each."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.urls import reverse

from ..controls import holds, restrictions
from ..core.roles import CASHIERS, READERS
from ..core.tables import tables
from ..models import (
    Account,
    Adjustment,
    Entry,
    Transfer,
    User,
    name_key,
)
from ..users import users
from ..web.columns import Column, Money, Number, Signed, Time
from ..web.listing import Listing, name_tables, one_of, only, to
from ..web.searching import Term

_KINDS = {name_key(label): kind for kind, label in Transfer.Kind.choices}
_GIVEN_BY_A_PERSON = Q(transfer__actor__isnull=False, transfer__reason__gt="")
_HELD = Q(pk__in=holds.standing().values("player"))


class Players(Listing):
    model = User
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
    model = Account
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
    model = Entry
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
        if not (accounts and ":" in term.text):  # Only accounts have such names.
            yield from super().matches(term)
            if term.number is None and not term.span:
                # Play gives reasons too, such as "ante", but never a name or an amount.
                whose = _GIVEN_BY_A_PERSON if term.named or term.amount else Q()
                yield whose & Q(transfer__reason__icontains=term.text)
        if term.number is not None:  # A separate query, since no index serves an OR across tables.
            numbered = Transfer.objects.filter(Q(pk=term.number) | Q(round_id=term.number))
            yield Q(transfer__in=list(numbered.values_list("pk", flat=True)))
        if kind := _KINDS.get(name_key(term.text)):
            yield Q(transfer__kind=kind)


class Adjustments(Listing):
    model = Adjustment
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

"""The facts and fixtures of this house's database."""

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import connection

from . import accounts, mapping, sql
from .models import House, Transfer
from .refusals import Refusal
from .roles import Role

_HOUSE = mapping.Columns(House, "h")


def furnish() -> None:
    """Make what every house has. Safe to repeat."""
    if House._meta.db_table not in connection.introspection.table_names():
        return
    House.objects.get_or_create(pk=1, defaults={"currency": settings.CASINO_CURRENCY})
    if not Transfer.objects.exists():
        House.objects.update(currency=settings.CASINO_CURRENCY)
    for role in Role:
        Group.objects.get_or_create(name=role)
    accounts.open_house_accounts()


def current() -> House:
    (row,) = sql.run(f"SELECT {_HOUSE} FROM ledger_house h WHERE id = 1", [])
    return _HOUSE.take(list(row))


def require_its_currency() -> None:
    """A shell that lacks the house's settings would write its money as dollars."""
    kept, given = current().currency, settings.CASINO_CURRENCY
    if kept != given:
        message = f"The books are kept in {kept}, not {given}. Set CASINO_CURRENCY."
        raise Refusal("wrong_currency", message)

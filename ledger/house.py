"""The facts and fixtures of this house's database."""

from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import DEFAULT_DB_ALIAS, OperationalError, ProgrammingError, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from . import money
from .books import accounts
from .days import ZONE_DATA
from .models import House, Transfer
from .refusals import Refusal
from .roles import Role


def create_defaults() -> None:
    """Make what every house has. Safe to repeat."""
    code = settings.CASINO_CURRENCY
    unit = {"currency": code, "minor_unit_digits": money.iso_digits(code)}
    House.objects.get_or_create(pk=1, defaults=unit)
    if not Transfer.objects.exists():
        House.objects.exclude(currency=code).update(**unit)
    House.objects.update(zone_data=ZONE_DATA)
    read_digits(connections[DEFAULT_DB_ALIAS])
    for role in Role:
        Group.objects.get_or_create(name=role)
    accounts.open_house_accounts()


def read_digits(database: BaseDatabaseWrapper) -> None:
    """Run as each connection opens, which may be before `migrate` has made the column."""
    with suppress(OperationalError, ProgrammingError), database.cursor() as cursor:
        cursor.execute("SELECT currency, minor_unit_digits FROM ledger_house")
        money.kept_digits.update(cursor.fetchall())


def current() -> House:
    return House.objects.get(pk=1)


def require_its_currency() -> None:
    """A shell that lacks the house's settings would write its money as dollars."""
    kept, given = current(), settings.CASINO_CURRENCY
    if kept.currency != given:
        message = f"The books are kept in {kept.currency}, not {given}. Set CASINO_CURRENCY."
        raise Refusal("wrong_currency", message)
    money.kept_digits[given] = kept.minor_unit_digits


def require_its_zone_data() -> None:
    """Processes with different data could disagree on when a gaming day starts."""
    if (kept := current().zone_data) != ZONE_DATA:
        raise Refusal(
            "wrong_zone_data",
            f"The house uses time-zone data {kept}, and this process has {ZONE_DATA}. Install the"
            " same tzdata package everywhere. If this is the one to use, run `casino migrate`.",
        )

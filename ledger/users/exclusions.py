"""Starts breaks and exclusions, and keeps their history. An exclusion holds for the person."""

from datetime import datetime

from django.db import connection
from django.db.models import Q

from ..books import accounts
from ..controls import persons
from ..core import clock
from ..models import Account, Exclusion, Person, User

Kind, Source = Exclusion.Kind, Exclusion.Source
_FIELDS: dict[str, str] = {Kind.BREAK: "break_until", Kind.EXCLUSION: "excluded_until"}
_ADVISORY_LOCK = 0x50454F50


def lock() -> None:
    """Take it before any wallet's, to exclude somebody or to say whose an account is. The two are
    rare, and must not pass each other. SQLite's transaction is its lock."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])


def accounts_of(user: User) -> list[User]:
    """Every player's account that is known to be the same person's, including this one."""
    players = User.objects.filter(accounts__kind=Account.Kind.WALLET)
    return list(players.filter(pk__in=persons.accounts_of(user.pk)))


def start_break(player: User, until: datetime) -> None:
    """A break is one account's."""
    accounts.lock_wallet(player.pk)
    _extend(player, Kind.BREAK, until, Source.PLAYER, None)


def exclude(player: User, until: datetime, at_desk_of: User | None = None) -> None:
    """The caller holds `lock`, and stands up all of `accounts_of` after the commit."""
    accounts.lock_wallets([account.pk for account in accounts_of(player)])
    _extend(player, Kind.EXCLUSION, until, Source.DESK if at_desk_of else Source.PLAYER, at_desk_of)
    share(player, at_desk_of)


def share(user: User, by: User | None) -> list[User]:
    """Hold all of this person's accounts to their longest exclusion. Gives those that changed."""
    person = Person.objects.filter(identities__user=user).first()
    if person is None:
        return []
    theirs = accounts_of(user)
    ends = [each.excluded_until for each in (person, *theirs)]  # type: ignore[attr-defined]
    until = max(filter(None, ends), default=None)
    if until is None or until <= clock.now():
        return []
    accounts.lock_wallets([account.pk for account in theirs])
    Person.objects.filter(pk=person.pk).update(excluded_until=until)
    return [each for each in theirs if _extend(each, Kind.EXCLUSION, until, Source.PERSON, by)]


def _extend(player: User, kind: str, until: datetime, source: str, by: User | None) -> bool:
    """Never shortens. The wallet is locked, as it is for a deposit or a buy-in."""
    field = _FIELDS[kind]
    shorter = Q(**{field: None}) | Q(**{f"{field}__lt": until})
    if not User.objects.filter(shorter, pk=player.pk).update(**{field: until}):
        return False
    setattr(player, field, until)
    player.exclusions.create(kind=kind, at=clock.now(), until=until, source=source, recorded_by=by)
    return True

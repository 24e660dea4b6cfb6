"""Making users, and changing their passwords and standing."""

from typing import Any

from axes.helpers import get_client_ip_address
from axes.utils import reset as reset_attempts
from django.contrib.auth import authenticate
from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils.crypto import get_random_string

from .. import names
from ..books import accounts
from ..core import clock
from ..core.languages import say
from ..core.refusals import Invalid, Missing, Refusal
from ..core.roles import Role
from ..models import Account, User
from . import lockouts, tokens
from .belonging import require_own

MAX_NAME = names.MAX_NAME


def temporary_password() -> str:
    return "-".join(get_random_string(4, "abcdefghjkmnpqrstuvwxyz23456789") for _ in range(3))


def create_player(name: str, password: str | None, **fields: Any) -> User:
    """A player with an empty wallet. With no password, nobody can sign in as them."""
    with transaction.atomic():
        player = create(name, password, [Role.PLAYER], **fields)
        accounts.open_wallet(player.pk)
    return player


def players() -> QuerySet[User]:
    """Everyone who has a wallet, each with its `balance`."""
    with_wallets = User.objects.filter(accounts__kind=Account.Kind.WALLET)
    return with_wallets.annotate(balance=F("accounts__balance"))


def find_player(player_id: int) -> User:
    player = players().filter(pk=player_id).first()
    if player is None:
        raise Missing("player")
    return player


def check_password(password: str, user: User) -> None:
    names.require_typable(password)
    try:
        validate_password(names.password_key(password), user)
    except ValidationError as error:
        raise Invalid("weak_password", " ".join(error.messages)) from None


@transaction.atomic
def set_password(user: User, password: str, *, temporary: bool = False) -> None:
    """A reset. It lifts the name's lock-outs at every address, so the new password can be used."""
    _replace_password(user, password, temporary)
    reset_attempts(username=user.folded_name)
    user.password_reset_at = clock.now()
    user.save(update_fields=["password_reset_at"])


@transaction.atomic
def _replace_password(user: User, password: str, temporary: bool) -> None:
    """Whoever knew the old password loses what they made with it: sessions and tokens."""
    require_own(user, "it has no password here")
    check_password(password, user)
    user.set_password(password)
    user.must_change_password = temporary
    user.save(update_fields=["password", "must_change_password"])
    tokens.revoke_all(user)


def change_own_password(user: User, password: str) -> None:
    if user.check_password(password):
        raise Invalid("weak_password", say("The new password must differ from the old one."))
    _replace_password(user, password, temporary=False)


def require_password(request: HttpRequest, user: User, password: str) -> None:
    """Of one who is signed in. As a sign-in, so that wrong guesses count towards the lock-out."""
    if not authenticate(request, username=user.username, password=password):
        raise Invalid("bad_credentials", say("The present password is wrong."))
    forgive_guesses(user, request)


def forgive_guesses(user: User, request: HttpRequest) -> None:
    """For one who has given their password, and their code if they need one. Other addresses'
    failures stand, since they may be a stranger's. This address becomes a known one."""
    address = get_client_ip_address(request)
    reset_attempts(username=user.folded_name, ip=address)
    lockouts.note_address(user, address)


def create(name: str, password: str | None, roles: list[str], **fields: Any) -> User:
    name = names.new_name(name, for_staff=fields.get("is_staff", False))
    user = User(username=name, date_joined=clock.now(), **names.looks(name), **fields)
    if password is not None:
        check_password(password, user)
    user.set_password(password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        message = say("The name {name} is taken, or looks too like one that is.", name=name)
        raise Refusal("name_taken", message) from None
    user.groups.set(Group.objects.filter(name__in=roles))
    return user

"""Authenticator apps and recovery codes. A player chooses whether to use one."""

import re
from base64 import b32encode
from collections.abc import Callable
from typing import TypeVar

from django.db import transaction
from django.http import HttpRequest
from django.utils.crypto import get_random_string

from ..books import accounts
from ..controls import persons
from ..controls.restrictions import require_no_operator
from ..core.db.encryption import Keyring
from ..core.languages import say
from ..core.refusals import Forbidden, Invalid, Refusal
from ..models import Authenticator, User
from ..names import name_key
from . import sessions, users

RECOVERY_CODES = 10
LONGEST_CODE = 20
T = TypeVar("T")


def wrong_code() -> Refusal:
    return Invalid("bad_code", say("That code is wrong or used. Wait a moment, and try the next."))


class WrongApprovalCode(persons.CodeNeeded):
    status = Invalid.status

    def __init__(self, what: str) -> None:
        wrong, self.what = wrong_code(), what
        Refusal.__init__(self, wrong.code, wrong.message)


def secret_of(device: Authenticator) -> str:
    return b32encode(device.bin_key).decode()


@transaction.atomic
def begin(player: User) -> Authenticator:
    """Make a new key. It has no effect until `confirm`."""
    require_no_operator(player, "it has no password here")
    accounts.lock_wallet(player.pk)
    if Authenticator.objects.filter(user=player, confirmed=True).exists():
        raise Refusal("authenticator_on", say("Your authenticator is already on."))
    Authenticator.objects.filter(user=player).delete()
    return Authenticator.objects.create(user=player, name="authenticator", confirmed=False)


def confirm(player: User, code: str, session_key: str | None) -> list[str]:
    """Turn it on and return the recovery codes. This ends all tokens and other sessions."""
    with transaction.atomic():
        accounts.lock_wallet(player.pk)
        device = Authenticator.objects.filter(user=player, confirmed=False).first()
        if device is None:
            raise Refusal("not_begun", say("Start setting up your authenticator again."))
        if device.verify_token(_plain(code)):
            device.confirmed = True
            device.save()
            _set_in_use(player, True)
            sessions.revoke_tokens(player)
            sessions.end_all(player, but=session_key)
            return new_recovery_codes(player)
    raise wrong_code()  # Outside the transaction, so that the wrong guess is counted.


@transaction.atomic
def check(user: User, code: str) -> Authenticator | None:
    """Return the device if this is its code or a recovery code.

    Each code works once, and each wrong guess doubles the wait before the next.
    """
    devices = Authenticator.objects.select_for_update(no_key=True).filter(user=user, confirmed=True)
    for device in devices if (code := _plain(code)) else ():
        recovery = user.recovery_codes.filter(digest__in=_digests(code))
        if device.verify_is_allowed()[0] and recovery.delete()[0]:
            device.throttle_reset()
            return device
        if device.verify_token(code):
            return device
    return None


def approving(user: User, code: str, action: Callable[[], T]) -> T:
    """Run an action that is one transaction. If it needs a self-approval, verify the code and run
    it again.

    The code is verified between the two runs, so that no rollback forgets a wrong guess or makes
    a code good again. A repeat of an approval that went through needs no code.
    """
    try:
        return action()
    except persons.CodeNeeded as needed:
        if not Authenticator.objects.filter(user=user, confirmed=True).exists():
            why = f"To approve {needed.what} yourself, you need an authenticator."
            raise Forbidden("own_request", f"{why} Set one up at /sign-in/code/.") from None
        if not code:
            raise
        if not check(user, code):
            raise WrongApprovalCode(needed.what) from None
    with persons.having_given_code(user):
        return action()


@transaction.atomic
def new_recovery_codes(player: User) -> list[str]:
    """Replace any codes that are left."""
    codes = [get_random_string(12, users.LETTERS) for _ in range(RECOVERY_CODES)]
    player.recovery_codes.all().delete()
    for code in codes:
        player.recovery_codes.create(digest=_digests(code)[0])
    return [f"{code[:4]}-{code[4:8]}-{code[8:]}" for code in codes]


def require_password_and_code(request: HttpRequest, player: User, password: str, code: str) -> None:
    users.require_password(request, player, password)
    if not player.uses_authenticator:
        raise Refusal("authenticator_off", say("Your authenticator is off."))
    if not check(player, code):
        raise wrong_code()


@transaction.atomic
def turn_off(player: User) -> None:
    Authenticator.objects.filter(user=player).delete()
    player.recovery_codes.all().delete()
    _set_in_use(player, False)


def _set_in_use(player: User, in_use: bool) -> None:
    player.uses_authenticator = in_use
    player.save(update_fields=["uses_authenticator"])


def _digests(recovery_code: str) -> list[str]:
    """The hash is keyed, since a code is short enough to brute-force from a plain one."""
    return Keyring().digests(f"recovery:{sessions.digest(recovery_code)}")


def _plain(code: str) -> str:
    return re.sub(r"[\W_]", "", name_key(code))

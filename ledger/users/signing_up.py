"""Players opening their own accounts, and the accounts that a demo has ready."""

from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from ..books import house
from ..core.languages import say
from ..core.refusals import Forbidden
from ..models import User
from . import users


class Sample(NamedTuple):
    name: str
    role: str
    password: str


def samples() -> list[Sample]:
    """Return a demo's ready-made accounts, from the function in `LEDGER_SAMPLE_ACCOUNTS`."""
    return list(import_string(settings.LEDGER_SAMPLE_ACCOUNTS)())


def is_open() -> bool:
    allowed: bool | None = settings.CASINO_SIGN_UP
    return house.has_play_chips() if allowed is None else allowed


def require_open() -> None:
    if not is_open():
        raise Forbidden("sign_up_closed", say("In this house, a cashier opens accounts."))


def sign_up(username: str, password: str) -> User:
    """Create a player, and pass them to each function in the setting `LEDGER_AFTER_SIGN_UP`."""
    require_open()
    with transaction.atomic():
        player = users.create_player(username, password)
        for path in settings.LEDGER_AFTER_SIGN_UP:
            import_string(path)(player)
    return player

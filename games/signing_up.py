"""Players opening their own accounts."""

from django.conf import settings
from django.db import transaction

from ledger import house, people
from ledger.models import User
from ledger.refusals import Forbidden

from .demo import house as demo


def is_open() -> bool:
    allowed: bool | None = settings.CASINO_SIGN_UP
    return house.current().is_demo if allowed is None else allowed


def require_open() -> None:
    if not is_open():
        raise Forbidden("sign_up_closed", "In this house, a cashier opens accounts.")


def sign_up(username: str, password: str) -> User:
    """In a demo the new wallet comes with play money."""
    require_open()
    with transaction.atomic():
        player = people.create_player(username, password)
        if house.current().is_demo:
            demo.fund(player, demo.STARTING_BALANCE)
    return player

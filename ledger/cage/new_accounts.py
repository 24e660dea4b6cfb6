"""Opening a player's account at the desk, and the starting chips of a house that gives them."""

import textwrap

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from ..books import house
from ..controls import oversight
from ..core.money import like_dollars
from ..core.refusals import Refusal
from ..models import User
from ..names import name_key
from ..users import users
from .corrections.posting import post_computed


def open_account(cashier: User, name: str, key: str = "") -> tuple[User, str]:
    """Return a new player, and a password that they must change when they first sign in.

    The same name and key give the same answer again, for as long as that password works.
    """
    password = _password_for(cashier, name, key) if key else users.temporary_password()
    try:
        with transaction.atomic():
            player = users.create_player(name, password, must_change_password=True)
            after = {"name": player.username}
            oversight.log(cashier, "open_account", f"user:{player.pk}", after=after)
            if settings.CASINO_PLAY_CHIPS:
                give_starting_chips(player)
    except Refusal:
        earlier = User.objects.filter(folded_name=name_key(name)).first()
        if not (key and earlier and earlier.check_password(password)):
            raise
        return earlier, password
    return player, password


def _password_for(cashier: User, name: str, key: str) -> str:
    """Derive the password from the request and the secret key, so that it need not be stored."""
    request = f"{cashier.pk} {key} {name_key(name)}"
    digest = salted_hmac("first password", request, algorithm="sha256").digest()
    letters = "".join(users.LETTERS[byte % len(users.LETTERS)] for byte in digest[:12])
    return "-".join(textwrap.wrap(letters, 4))


def give_starting_chips(player: User) -> None:
    """Give a new player any play chips, booked in the name of the house's first manager."""
    managers = User.objects.filter(is_superuser=True).order_by("pk")
    if house.has_play_chips() and (manager := managers.first()):
        amount = settings.CASINO_STARTING_CHIPS or like_dollars(5_000)
        post_computed(manager, player, amount, "Starting chips", f"starting-chips:{player.pk}")

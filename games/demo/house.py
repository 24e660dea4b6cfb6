"""Makes a demo house, and refuses to make one out of any other database."""

from django.db import transaction

from ledger.cage import cashier
from ledger.models import House, User
from ledger.people import users
from ledger.people.staff import create_staff
from ledger.refusals import Refusal
from ledger.roles import Role

from ..floor.staff import orders, setup
from ..rules.registry import GAMES

PASSWORD = "green-felt-52"
PLAYERS = ("player1", "player2", "player3")
# Two supervisors, because each needs the other to approve their requests.
STAFF = {
    "dealer": Role.DEALER,
    "cashier": Role.CASHIER,
    "supervisor": Role.SUPERVISOR,
    "supervisor2": Role.SUPERVISOR,
    "auditor": Role.AUDITOR,
}
STARTING_BALANCE = 500_000


def require_demo() -> None:
    if not House.objects.filter(is_demo=True).exists():
        raise Refusal(
            "not_a_demo",
            "This database was not made as a demo, so it gets no sample accounts or practice"
            " players. Point CASINO_DATA_DIR or DATABASE_URL at an empty one.",
        )


def require_empty_or_demo() -> None:
    if User.objects.exists():
        require_demo()


@transaction.atomic
def ensure_demo() -> None:
    """Make a demo of an empty database. A demo is left as it is."""
    if House.objects.select_for_update().get().is_demo:
        return
    require_empty_or_demo()
    House.objects.update(is_demo=True)
    staff = {name: create_staff(None, name, PASSWORD, [role]) for name, role in STAFF.items()}
    for name in PLAYERS:
        fund(users.create_player(name, PASSWORD), STARTING_BALANCE)
    order = orders.Order(staff["dealer"])
    for game in GAMES.values():
        for name, terms in game.demo_tables.items():
            table = setup.create_table(order.actor, game.key, {"name": name, "terms": terms})
            orders.act(table.pk, "open", order)


def welcome(player: User) -> None:
    """In a demo, a player who signs up gets play money."""
    if House.objects.get().is_demo:
        fund(player, STARTING_BALANCE)


def fund(player: User, amount: int) -> None:
    require_demo()
    entries = player.accounts.get(kind="wallet").sequence
    key = f"demo:{player.pk}:{entries}"
    cashier.deposit(User.objects.get(username="cashier"), player, amount, key, "Play money")

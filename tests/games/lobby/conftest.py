import pytest

from games.lobby import policy, private
from games.models import Invitation
from games.tables.staff import setup
from ledger.books.verify import verify_books
from tests.support.cast import Scene, user


class Private(Scene):
    """Hosted by player1, with these guests seated. The dealer paces it, unless told otherwise."""

    def __init__(self, players=("player1", "player2"), pace="dealer", **settings):
        policy.change(user("manager"), {"allowed": True}, "For a test")
        settings = {"name": "Hideaway", "game": "as-nas"} | settings
        self.id = private.open_table(user("player1"), settings).pk
        setup.change_table(user("dealer"), self.id, {"pace": pace})
        self.code = Invitation.objects.get(table=self.id).code
        for name in players:
            private.accept(user(name), self.code)
            self.sit(name)


def code_of(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.fixture
def house(either_database):
    yield
    verify_books()

import re

import pytest
from django.test import Client

from games.audit.seals import verify_house
from ledger.cage import new_accounts
from ledger.core.refusals import Refusal
from ledger.operators import setup
from tests.support.cast import PASSWORD, Scene, user, wallet


@pytest.fixture(autouse=True)
def _play_chips(sqlite, settings):
    settings.CASINO_PLAY_CHIPS, settings.CASINO_STARTING_CHIPS = True, 20_000


def test_a_new_player_gets_starting_chips_and_plays():
    Client().post("/sign-up/", {"username": "ada", "password": PASSWORD, "again": PASSWORD})
    new_accounts.open_account(user("cashier"), "bo")
    assert (wallet("ada"), wallet("bo")) == (20_000, 20_000)
    assert Scene(players=["ada"]).play()["status"] == "finished"
    verify_house()


def test_nothing_buys_chips_or_cashes_them_in(api):
    player = f"players/{user('player1').pk}"
    for name, path in [
        ("player1", "me/withdrawals"),
        ("cashier", f"{player}/withdrawals"),
        ("cashier", f"{player}/deposits"),
    ]:
        answer = api(name, f"POST {path}/", {"amount": 100}, "key")
        assert answer.json()["error"]["code"] == "play_chips"
    with pytest.raises(Refusal, match="play chips"):
        setup.add(None, "Acme", "https://wallet.example/", ["https://acme.example"])


def test_a_players_pages_offer_no_cage_and_ask_for_no_identity(signed_in):
    pages = [signed_in("player1").get(path) for path in ("/", "/account/", "/account/limits/")]
    pages.append(signed_in("cashier").get(f"/admin/players/{user('player1').pk}/"))
    for page in pages:
        assert page.status_code == 200
        assert not re.search("(?i)withdraw|identity|take the deposit", page.text)

from django.db import OperationalError, connection

from games.audit.seals import verify_house
from games.floor.staff.restoring import finish_restore
from ledger import books
from ledger.cage import adjustments
from tests.conftest import connected_to
from tests.support.cast import Scene, key, user
from tests.support.operators import Partner
from tests.support.wallets import FUNDS, Wallet


def test_a_restore_reuses_no_id_and_the_guides_steps_make_the_wallet_whole(
    postgres, postgres_server, django_db_blocker, monkeypatch, settings
):
    """The backup holds a seat that is then cashed out, and a debit that is then rolled back."""

    def die(*_):
        raise OperationalError

    settings.CASINO_APPROVAL_ABOVE = FUNDS
    with Wallet() as wallet:
        acme, seated, interrupted = Partner("Acme", wallet), Scene(), Scene()
        (ada := acme.launch()).sit(seated)
        with monkeypatch.context() as patch:
            patch.setattr(books, "post", die)
            assert ada.sit(interrupted, key="cut-short").status_code == 503
        connection.close()
        backup = postgres_server.create("operators_backup", postgres.rpartition("/")[2])
        ada.ask(f"POST tables/{seated.id}/top-up/", {"amount": 700}, "again")
        ada.leave(seated)
        acme.catch_up()
        _, cursor = acme.feed("transactions")

        with connected_to(backup, django_db_blocker):
            finish_restore("Test")
            ada.ask(f"POST tables/{seated.id}/top-up/", {"amount": 900}, "again")
            assert ada.sit(interrupted, key="cut-short").status_code == 200
            for scene in (seated, interrupted):
                ada.leave(scene)
            acme.catch_up()
            known = {call["id"] for call in acme.feed("transactions", cursor)[0]}
            lost = -sum(wallet.moved[call_id] for call_id in wallet.standing().keys() - known)
            assert lost == 700 - 10_700
            adjustments.ask(user("cashier"), user("Ada"), lost, "Lost calls", key())
            acme.catch_up()
            assert (ada.funds, wallet.breaches) == (FUNDS, [])
            assert acme.get("statement")["owed"] + lost == 0
            verify_house()

from contextlib import ExitStack

import pytest

from games.audit.seals import verify_house
from ledger.models import WalletCall
from tests.games.audit.conftest import export  # noqa: F401
from tests.support.operators import Partner
from tests.support.wallets import Wallet


@pytest.fixture
def partner(postgres):
    """Adds an operator. Whatever a test does, its wallet and the books must then come to agree."""
    made = []

    def add(name="Acme"):
        made.append(Partner(name, stack.enter_context(Wallet())))
        return made[-1]

    with ExitStack() as stack:
        yield add
        for each in made:
            each.wallet.trick = None
            each.catch_up()
            ours = WalletCall.objects.filter(operator=each.id, status="accepted", reverses=None)
            assert {str(call.uid): call.body for call in ours} == each.wallet.standing()
            assert each.wallet.breaches == []
        assert not WalletCall.objects.pending()
        verify_house()


@pytest.fixture
def acme(partner):
    return partner()

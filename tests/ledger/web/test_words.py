"""Staff see words, and never an exception's class name or raw JSON."""

from http.client import LineTooLong

import pytest
from django.core.management import CommandError, call_command

from ledger.controls import oversight
from ledger.core import refusals
from ledger.models import WalletCall
from ledger.operators import setup
from tests.support.pages import rows
from tests.support.servers import free_port


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (ConnectionResetError(), "the connection was dropped"),
        (LineTooLong("header"), "an unexpected error"),
        ("KeyError", "an unexpected error"),
        ("HTTP 503", "HTTP 503"),
    ],
)
def test_a_fault_is_described_in_words(fault, words):
    assert refusals.describe_fault(fault) == words


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        ("ConnectionRefusedError", "the connection was refused"),
        ("OSError", "the connection failed"),
        ("insufficient_funds", "insufficient funds"),
    ],
)
def test_a_wallet_calls_stored_trouble_is_shown_in_words(stored, words):
    assert WalletCall(trouble=stored).trouble_in_words == words


def test_check_wallet_says_that_nothing_listens(sqlite):
    url = f"http://127.0.0.1:{free_port()}/"
    with pytest.raises(CommandError, match="not accepted: the connection was refused"):
        call_command("check_wallet", url, player="ada", secret=setup.new_secret())


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        ({"pays": {"full_house": 8, "flush": None}}, "Pays: full house 8, flush none"),
        ({"lines": [{"amount": 250}, {"amount": 5}]}, "Lines: amount $2.50, amount $0.05"),
        ({"fault": "ReplayMismatch"}, "Fault: the round does not replay as it was stored"),
    ],
)
def test_the_staff_log_shows_nested_values_and_faults_in_words(sqlite, signed_in, after, shown):
    oversight.log(None, "change", "house", after=after)
    assert rows(signed_in("auditor").get("/admin/log/"))[0][-1] == shown

import pytest
from django.core.management import call_command
from django.db import connection
from django.template.loader import render_to_string
from django.utils import timezone

from games.audit import seals
from ledger.books.chain import BooksFault
from ledger.core.money import currency, format_money, parse_money
from ledger.models import House
from tests.support import servers


@pytest.mark.parametrize(("code", "digits"), [("HUF", 2), ("JPY", 0)])
@pytest.mark.slow
def test_a_new_house_takes_its_digits_from_iso_4217(tmp_path, code, digits):
    env = servers.environment(tmp_path, CASINO_CURRENCY=code)
    assert servers.casino("migrate", env=env).returncode == 0
    shown = servers.casino("dumpdata", "ledger.House", env=env).stdout
    assert f'"minor_unit_digits": {digits}' in shown


@pytest.mark.slow
def test_a_house_keeps_the_digits_that_it_showed_before_they_were_stored(either_database, settings):
    call_command("migrate", "ledger", "0001", verbosity=0)
    House.objects.update(currency="HUF")
    settings.CASINO_CURRENCY = "HUF"
    for _ in range(2):
        call_command("migrate", verbosity=0)
        assert (format_money(500_000), parse_money("5")) == ("HUF\u00a0500,000", 5)


def test_the_digits_are_read_as_the_database_opens_and_never_after(
    either_database, django_assert_num_queries
):
    House.objects.update(minor_unit_digits=3)
    connection.close()
    connection.ensure_connection()
    with django_assert_num_queries(0):
        assert (format_money(5), currency().digits) == ("$0.005", 3)
        assert "digits&quot;: 3" in render_to_string("error.html")


def test_a_seal_notices_a_change_of_the_digits(sqlite):
    seals.seal_until(timezone.now())
    House.objects.update(minor_unit_digits=0)
    with pytest.raises(BooksFault, match="the currency's digits"):
        seals.verify_house()

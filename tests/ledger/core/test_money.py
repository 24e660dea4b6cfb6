import json
from contextlib import suppress
from pathlib import Path

import pytest
from babel import localedata
from babel.core import get_global
from babel.numbers import get_territory_currencies

from ledger.controls import policy
from ledger.core import languages, money
from ledger.core.money import format_money, parse_money, show_money
from ledger.core.refusals import Invalid

AMOUNTS = json.loads((Path(__file__).parent / "amounts.json").read_text(encoding="utf-8"))


def reading(settings, name):
    """`name` is a currency, and then any language but English."""
    settings.CASINO_CURRENCY, _, language = name.partition(" ")
    return languages.speaking(languages.accepted(language))


def cases(outcome):
    return [(code, *case) for code, kinds in AMOUNTS.items() for case in kinds[outcome].items()]


@pytest.mark.parametrize(("code", "typed", "amount"), cases("read"))
def test_a_typed_amount_is_read_as_meant(settings, code, typed, amount):
    with reading(settings, code):
        assert parse_money(typed) == amount
        assert parse_money(show_money(amount * 1000)) == amount * 1000


@pytest.mark.parametrize(("code", "typed", "cause"), cases("refused"))
def test_an_ambiguous_or_impossible_amount_is_refused_with_its_cause(settings, code, typed, cause):
    with reading(settings, code), pytest.raises(Invalid) as refused:
        parse_money(typed)
    # In another language it is worded differently, and the browser's test checks its cause.
    assert (cause in refused.value.message) == (" " not in code or " en-" in code)


@pytest.mark.parametrize("code", ["USD", "JPY", "KWD"])
def test_no_region_misreads_what_it_or_another_region_writes(settings, code):
    tags = [
        tag for tag in localedata.locale_identifiers() if tag[:3] in ("en_", "es_", "fa_", "zh_")
    ]
    settings.CASINO_CURRENCY, readers, written = code, set(map(languages.find, tags)), set()
    for reader in readers:
        assert languages.find(reader.tag) is reader
        with languages.speaking(reader):
            for amount in (5, 2050, 1000, 100_000, 1_000_000, 123_456_789):
                assert parse_money(show_money(amount)) == amount
                written.add((reader.number(f"{money.in_units(amount):,f}"), amount))
    for reader in readers:
        with languages.speaking(reader):
            for text, amount in written:
                with suppress(Invalid):
                    assert parse_money(text) == amount, (reader.tag, text)


def test_amounts_are_written_with_their_sign_first():
    assert [format_money(n) for n in (-5, 0, 123456)] == ["−$0.05", "$0.00", "$1,234.56"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("EUR es", "−1.234,56\u00a0€"),
        ("MXN es-MX", "−$1,234.56"),
        ("CNY zh", "−¥1,234.56"),
        ("USD fa", "\u2068−$۱٬۲۳۴٫۵۶\u2069"),
        ("IRR fa", "\u2068−۱٬۲۳۴٫۵۶\u00a0ریال\u2069"),
    ],
)
def test_an_amount_is_shown_as_its_reader_writes_it_and_stored_in_english(settings, name, shown):
    with reading(settings, name):
        assert show_money(-123456) == shown
        assert format_money(-123456).endswith("1,234.56")


def test_every_currency_in_use_has_one_order_of_magnitude():
    listed = " ".join(money.UNITS_IN_A_DOLLAR.values()).split()
    territories = get_global("territory_currencies")
    in_use = {code for each in territories for code in get_territory_currencies(each)}
    assert in_use <= set(listed)
    assert len(listed) == len(set(listed))


@pytest.mark.parametrize(
    ("code", "sums"),
    [
        ("USD", ["$2,000.00", "$50.00", "$1,000.00"]),
        ("JPY", ["¥200,000", "¥5,000", "¥100,000"]),
        ("IDR", ["IDR\u00a020,000,000.00", "IDR\u00a0500,000.00", "IDR\u00a010,000,000.00"]),
        ("KWD", ["KWD\u00a02,000.000", "KWD\u00a050.000", "KWD\u00a01,000.000"]),
    ],
)
def test_default_sums_suit_the_currency(settings, code, sums):
    settings.CASINO_CURRENCY = code
    withdrawal = policy.recommended()["withdrawal_approval_above"]
    defaults = withdrawal, policy.wallet_adjustments_above(), policy.large_win()
    assert list(map(format_money, defaults)) == sums

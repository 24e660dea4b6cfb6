import json
from pathlib import Path

import pytest

from ledger import languages
from ledger.money import format_money, parse_money, show_money
from ledger.refusals import Invalid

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
    assert (cause in refused.value.message) == (" " not in code)


def test_amounts_are_written_with_their_sign_first():
    assert [format_money(n) for n in (-5, 0, 123456)] == ["−$0.05", "$0.00", "$1,234.56"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("EUR es", "−1.234,56\u00a0€"),
        ("CNY zh", "−¥1,234.56"),
        ("USD fa", "\u2068−$۱٬۲۳۴٫۵۶\u2069"),
        ("IRR fa", "\u2068−۱٬۲۳۴٫۵۶\u00a0ریال\u2069"),
    ],
)
def test_an_amount_is_shown_as_its_reader_writes_it_and_stored_in_english(settings, name, shown):
    with reading(settings, name):
        assert show_money(-123456) == shown
        assert format_money(-123456).endswith("1,234.56")

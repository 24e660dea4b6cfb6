import json
from pathlib import Path

import pytest

from ledger.money import format_money, parse_money
from ledger.refusals import Invalid

AMOUNTS = json.loads((Path(__file__).parent / "amounts.json").read_text(encoding="utf-8"))


def cases(outcome):
    return [(code, *case) for code, kinds in AMOUNTS.items() for case in kinds[outcome].items()]


@pytest.mark.parametrize(("code", "typed", "amount"), cases("read"))
def test_a_typed_amount_is_read_as_meant(settings, code, typed, amount):
    settings.CASINO_CURRENCY = code
    assert parse_money(typed) == amount
    assert parse_money(format_money(amount * 1000)) == amount * 1000


@pytest.mark.parametrize(("code", "typed", "cause"), cases("refused"))
def test_an_ambiguous_or_impossible_amount_is_refused_with_its_cause(settings, code, typed, cause):
    settings.CASINO_CURRENCY = code
    with pytest.raises(Invalid, match=cause):
        parse_money(typed)


def test_amounts_are_written_with_their_sign_first():
    assert [format_money(n) for n in (-5, 0, 123456)] == ["−$0.05", "$0.00", "$1,234.56"]

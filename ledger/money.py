"""Amounts as people read and type them. Everywhere else, money is whole minor units."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from babel.numbers import get_currency_symbol
from django.conf import settings

from .refusals import Invalid

MAX_AMOUNT = 10**12
# Only spaces and full-width forms are made plain: the rest would turn 5² into 52.
_WIDE = re.compile(r"[\s\uff01-\uff5e\uffe0-\uffe6]")
_NUMBER = re.compile(r"([0-9]*|[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\2[0-9]{3})*)(?:\.([0-9]*))?")

# The currencies of ISO 4217 whose minor unit is not a hundredth. Babel's digits are for display:
# they leave out coins that are little used, and change between its releases.
_ISO_DIGITS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
# The digits that the books store, by currency. `ledger.house` reads them as the database opens.
kept_digits: dict[str, int] = {}


class Currency(NamedTuple):
    code: str
    symbol: str
    digits: int


def iso_digits(code: str) -> int:
    return next((digits for digits, codes in _ISO_DIGITS.items() if code in codes.split()), 2)


@cache
def _currency(code: str, kept: int | None) -> Currency:
    digits = iso_digits(code) if kept is None else kept
    return Currency(code, get_currency_symbol(code, "en"), digits)


def currency() -> Currency:
    """Makes no query. A process that has opened no books has the digits of a new house."""
    code = settings.CASINO_CURRENCY
    return _currency(code, kept_digits.get(code))


def in_units(amount: int) -> Decimal:
    return Decimal(amount).scaleb(-currency().digits)


def format_money(amount: int) -> str:
    return _formatted(amount, currency())


def format_signed(amount: int) -> str:
    return "+" * (amount > 0) + format_money(amount)


@lru_cache(maxsize=1024)
def _formatted(amount: int, unit: Currency) -> str:
    """Every move tells its table's commentary again."""
    _, symbol, digits = unit
    whole, fraction = divmod(abs(amount), 10**digits)
    gap = "\u00a0" if symbol.isalpha() else ""
    decimals = f".{fraction:0{digits}}" if digits else ""
    return f"{'−' if amount < 0 else ''}{symbol}{gap}{whole:,}{decimals}"


def parse_money(typed: str, *, least: int = 1) -> int:
    """Read `1,000.50`, ` 20 ` or `$20`. Whatever could mean two things is refused.

    `games/static/games/js/common/money.js` is this function's twin; one list of cases tests both.
    """
    code, symbol, digits = currency()
    text = _WIDE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), typed).strip()
    sign = f"(?:{re.escape(code)}|{re.escape(symbol)})"
    text = re.sub(rf"^{sign}\s*|\s*{sign}$", "", text, count=1, flags=re.IGNORECASE)
    if not text:
        raise _refuse("Enter an amount.")
    if text[0] in "-−(":
        raise _refuse("An amount cannot be negative.")
    number = _NUMBER.fullmatch(text) if len(text) < 40 and text != "." else None
    if not number:
        if re.fullmatch(r"[0-9., ]*,[0-9.]*", text):
            raise _refuse("Use a point for decimals, and commas only between thousands.")
        example = format_money(1000 * 10**digits)
        raise _refuse(f"That is not an amount in {code}. Write it in digits, like {example}.")
    whole, separator, fraction = number.groups("")
    if len(fraction) > digits:
        raise _refuse(f"{code} has {digits or 'no'} decimal places, and that has {len(fraction)}.")
    if digits == 3 and separator == "," and text.count(",") == 1 and "." not in text:
        raise _refuse("That comma could mark thousands or decimals. Leave it out, or use a point.")
    amount = int(re.sub(r"\D", "", whole) + fraction.ljust(digits, "0"))
    if not least <= amount <= MAX_AMOUNT:
        raise _refuse(f"An amount runs from {format_money(least)} to {format_money(MAX_AMOUNT)}.")
    return amount


def _refuse(why: str) -> Invalid:
    return Invalid("bad_amount", why)

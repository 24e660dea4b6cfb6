"""Keyed hashes of identity documents' numbers (see `ledger.core.db.encryption`)."""

import unicodedata

from ..core.db.encryption import Keyring
from ..core.refusals import Invalid

SHORTEST, LONGEST = 5, 60
# What is typed in place of a Latin capital on a Cyrillic or Greek keyboard, or misread as a digit.
# Stored hashes depend on this, so it may never change.
_ALIKE = str.maketrans(
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0423\u0425\u0406"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7OI",
    "ABEKMH0PCTYX1ABEZH1KMN0PTYX01",
)


def plain(typed: str) -> str:
    """Keep only the letters and digits, normalizing their case, width and script."""
    capitals = unicodedata.normalize("NFKD", typed).upper()
    return "".join(str(unicodedata.digit(each, each)) for each in capitals if each.isalnum())


def appears_in(typed: str, text: str) -> bool:
    return plain(typed).translate(_ALIKE) in plain(text).translate(_ALIKE)


def ending(typed: str) -> str:
    """Return enough of the end to tell a person's documents apart, and never more than half."""
    number = plain(typed)
    return number[-min(4, len(number) // 2) :]


def digests(typed: str) -> list[str]:
    """Return a hash for each data key. Store the first, and search for all of them."""
    number = plain(typed).translate(_ALIKE)
    if len(number) < SHORTEST:
        why = f"A document's number has at least {SHORTEST} letters and digits."
        raise Invalid("bad_document", why)
    return Keyring().digests(number)

"""Keyed hashes of documents' numbers.

A hash cannot be made again without the number, so its key must outlast the house's others. The key
is random, and is stored encrypted under the secret key and, apart, under the signing key. Either
opens it, and a copy that no longer opens is made afresh. The database alone gives neither.
"""

import hmac
import secrets
import unicodedata
from base64 import urlsafe_b64encode
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from .. import oversight
from ..models import DocumentKey
from ..refusals import Invalid

SHORTEST, LONGEST = 5, 60
# What is typed in place of a Latin capital on a Cyrillic or Greek keyboard, or misread as a digit.
# Stored hashes depend on this, so it may never change.
_ALIKE = str.maketrans(
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0423\u0425\u0406"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7OI",
    "ABEKMH0PCTYX1ABEZH1KMN0PTYX01",
)


def plain(typed: str) -> str:
    """Its letters and digits, whatever their case, width or script, and whatever parts them."""
    capitals = unicodedata.normalize("NFKD", typed).upper()
    return "".join(str(unicodedata.digit(each, each)) for each in capitals if each.isalnum())


def appears_in(typed: str, text: str) -> bool:
    return plain(typed).translate(_ALIKE) in plain(text).translate(_ALIKE)


def ending(typed: str) -> str:
    """Enough to tell a person's documents apart, and never over half of one."""
    number = plain(typed)
    return number[-min(4, len(number) // 2) :]


def digests(typed: str) -> list[str]:
    """The one to store comes first. There are others only if a key was lost and then found."""
    number = plain(typed).translate(_ALIKE)
    if len(number) < SHORTEST:
        why = f"A document's number has at least {SHORTEST} letters and digits."
        raise Invalid("bad_document", why)
    keys = open_keys() or [_new_key()]
    return [hmac.new(key, number.encode(), "sha256").hexdigest() for key in keys]


def open_keys() -> list[bytes]:
    """A worker calls this every few seconds too, to take up a change of the house's keys."""
    keys = []
    for row in DocumentKey.objects.order_by("pk"):
        opened = []
        for lock, copy in zip(_locks(), row.copies, strict=True):
            with suppress(InvalidToken):
                opened.append(lock.decrypt(copy))
        if 0 < len(opened) < len(row.copies):
            row.copies = _copies(opened[0])
            row.save()
        keys += opened[:1]
    return keys


def _new_key() -> bytes:
    if DocumentKey.objects.exists():
        message = (
            "CASINO_SECRET_KEY and CASINO_SIGNING_KEY were changed together, so earlier documents"
            " are no longer recognised. Names and dates of birth still are. Run the house with"
            " either old key for two minutes to mend this."
        )
        oversight.alert("identity", "document-key", message)
    key = secrets.token_bytes(32)
    DocumentKey.objects.create(copies=_copies(key))
    return key


def _copies(key: bytes) -> list[str]:
    return [lock.encrypt(key).decode() for lock in _locks()]


def _locks() -> list[Fernet]:
    houses = str(settings.SECRET_KEY), str(settings.CASINO_SIGNING_KEY).lower()
    derived = (hmac.digest(each.encode(), b"document key", "sha256") for each in houses)
    return [Fernet(urlsafe_b64encode(each)) for each in derived]

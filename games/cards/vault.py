"""Encrypts what only a player may know, for as long as a round is in play.

A ciphertext is a four-byte key id, a random salt, and AES-256-GCM under a key derived from the card
key and the salt. No AES key is used twice, so a card key can encrypt any number of messages.
"""

import hmac
import secrets
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

_NAME, _SALT, _NONCE = 4, 24, bytes(12)


class CardKeyMissing(Exception):
    """None of this process's keys decrypts the ciphertext."""


class Altered(CardKeyMissing):
    """This process has the key that the ciphertext names, so it has been changed or moved."""


def encrypt(text: bytes, place: str, size: int) -> bytes:
    """Encrypt with `place` as associated data, so that it decrypts nowhere else.

    It is padded with spaces to `size`, or a power of two times that. `size` must depend only on
    public facts.
    """
    while size < len(text):
        size *= 2
    name, key = next(iter(_keys().items()))
    salt = secrets.token_bytes(_SALT)
    return name + salt + _cipher(key, salt).encrypt(_NONCE, text.ljust(size), place.encode())


def decrypt(hidden: bytes | memoryview, place: str) -> bytes:
    hidden = bytes(hidden)
    name, salt, body = hidden[:_NAME], hidden[_NAME : _NAME + _SALT], hidden[_NAME + _SALT :]
    try:
        return _cipher(_keys()[name], salt).decrypt(_NONCE, body, place.encode()).rstrip(b" ")
    except KeyError:
        raise CardKeyMissing from None
    except InvalidTag:
        raise Altered from None


def under_current_key(hidden: bytes | memoryview | None) -> bool:
    return bytes(hidden or b"")[:_NAME] == next(iter(_keys()))


def _cipher(key: bytes, salt: bytes) -> AESGCM:
    return AESGCM(hmac.digest(key, salt, "sha256"))


def _keys() -> dict[bytes, bytes]:
    """Return the keys by id, the current one first. The one from SECRET_KEY always decrypts."""
    secret = str(settings.SECRET_KEY)
    return _derive(settings.CASINO_CARD_KEY or secret, *settings.CASINO_OLD_CARD_KEYS, secret)


@lru_cache(maxsize=1)
def _derive(*texts: str) -> dict[bytes, bytes]:
    made = (HKDF(SHA256(), _NAME + 32, None, b"feltbook-cards").derive(t.encode()) for t in texts)
    return {both[:_NAME]: both[_NAME:] for both in made}

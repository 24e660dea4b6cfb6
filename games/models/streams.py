"""The address of a table's video, which the house links to and does not carry."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError

# Only what can stand in a content security policy as it is.
_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[0-9]{1,5})?", re.IGNORECASE | re.ASCII)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def validate_stream_url(url: str) -> None:
    schemes = ("https",) if settings.CASINO_PRODUCTION else ("https", "http")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in schemes and _HOST.fullmatch(parts.netloc) and url.isprintable():
            return
    raise ValidationError(
        f"Give an address that starts with {' or '.join(f'{s}://' for s in schemes)} and holds no"
        " password: an HLS playlist that ends in .m3u8, or a WHEP endpoint."
    )

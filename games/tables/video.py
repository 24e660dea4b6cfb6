"""The address of a table's video, which the house links to and does not carry."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpResponse

# Only what can stand in a content security policy as it is.
_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[0-9]{1,5})?", re.IGNORECASE | re.ASCII)


def with_stream(page: HttpResponse, url: str) -> HttpResponse:
    """Let a page load the video at this address, if there is one."""
    if url:
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(url))
        # An HLS player gives the video element what it has fetched as a blob.
        vars(page)["also_allows"] = {"connect-src": origin, "media-src": f"{origin} blob:"}
    return page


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

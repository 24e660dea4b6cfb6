"""Validates an operator's URLs. They end up in headers and requests, so the rules are strict."""

import re
import time
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings

from ..core.refusals import Invalid
from . import network

_ADDRESS = re.compile(
    r"(https?)://([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?([/?#].*)?",
    re.IGNORECASE | re.ASCII,
)
_USUAL_PORTS = {"http": 80, "https": 443}
# Short, because the URL is checked inside the transaction that saves it.
LOOKUP_SECONDS = 1


def _split(address: str) -> tuple[str, str] | None:
    """Split a URL into its origin, as a browser writes it, and the rest."""
    found = _ADDRESS.fullmatch(address) if address.isprintable() else None
    if not found or re.search(r"[ \\]", address):
        return None
    scheme, host = found[1].lower(), found[2].lower()
    port = int(found[3] or _USUAL_PORTS[scheme])
    if not 0 < port < 65536 or not all(0 < len(label) < 64 for label in host.split(".")):
        return None
    return f"{scheme}://{host}{'' if port == _USUAL_PORTS[scheme] else f':{port}'}", found[4] or ""


def _require_https(origin: str, code: str) -> None:
    if settings.CASINO_PRODUCTION and not origin.startswith("https:"):
        raise Invalid(code, f"In production, {origin} must be HTTPS.")


def wallet_url(typed: str) -> str:
    parts = _split(typed.strip())
    if not parts or "#" in typed or not typed.isascii() or len(typed) > 500:
        raise Invalid(
            "bad_wallet_url",
            "The wallet's URL must look like https://wallet.example.com/feltbook, in up to 500"
            " ASCII characters, with no user name, password or fragment.",
        )
    _require_https(parts[0], "bad_wallet_url")
    if settings.CASINO_PRODUCTION:
        _require_public(parts[0])
    return "".join(parts)


def _require_public(origin: str) -> None:
    """A name that does not resolve yet is accepted, because each call checks it again."""
    try:
        with suppress(OSError, ValueError):
            parts, deadline = urlsplit(origin), time.monotonic() + LOOKUP_SECONDS
            network.resolve(parts.hostname or "", parts.port or 443, deadline)
    except network.NotPublic as refusal:
        message = f"The house may not call {origin}: its address {refusal}."
        raise Invalid("bad_wallet_url", message) from None


def site(typed: str) -> str:
    parts = _split(typed.strip())
    if not parts or parts[1] not in ("", "/"):
        raise Invalid(
            "bad_site",
            f"{typed[:80]!r} is not a site. Write one as https://www.example.com, in ASCII, with no"
            " path and no wildcard.",
        )
    _require_https(parts[0], "bad_site")
    return parts[0]


def require_on(sites: list[str], url: str) -> None:
    parts = _split(url)
    if not parts or parts[0] not in sites:
        message = f"return_url must be an address on one of your sites: {', '.join(sites)}."
        raise Invalid("bad_return_url", message)

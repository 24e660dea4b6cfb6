"""Parses CASINO_ADDRESS, the public URL of the site."""

import re
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
is_host = re.compile(r"[\w.-]+|\[[0-9a-fA-F:.]+\]", re.ASCII).fullmatch


def host_of(address: SplitResult) -> str:
    name = address.hostname or ""
    return f"[{name}]" if ":" in name else name


def parse(typed: str) -> SplitResult:
    """An address with no scheme means HTTPS, except for a loopback address."""
    with suppress(ValueError):
        address = urlsplit(typed.lower() if "://" in typed else f"//{typed.lower()}")
        host = host_of(address)
        scheme = address.scheme or ("http" if host in LOOPBACK else "https")
        secure = scheme == "https" or (scheme == "http" and host in LOOPBACK)
        extras = address.path.strip("/"), address.query, address.fragment, "@" in address.netloc
        if secure and is_host(host) and address.port != 0 and not any(extras):
            return address._replace(scheme=scheme, path="")
    raise ImproperlyConfigured(
        "CASINO_ADDRESS must look like https://casino.example.com, in ASCII and with no path, or"
        f" like http://localhost:8000 for a house on this machine only, not {typed[:80]!r}."
    )

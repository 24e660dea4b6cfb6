"""Reads settings from the environment, and refuses a bad one by name."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

Default = TypeVar("Default")

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
is_host = re.compile(r"[\w.-]+|\[[0-9a-fA-F:.]+\]", re.ASCII).fullmatch


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str, default: str, check: Callable[[str], object], expected: str) -> list[str]:
    """`check` refuses a word with a false result or a `ValueError`."""
    found = text(name, default).replace(",", " ").split()
    for word in found:
        with suppress(ValueError):
            if check(word):
                continue
        raise ImproperlyConfigured(f"{name} must list {expected}, not {word!r}.")
    return found


def one_of(name: str, default: str, allowed: Collection[str], expected: str) -> str:
    value = text(name, default)
    if value not in allowed:
        raise ImproperlyConfigured(f"{name} must be {expected}, not {value!r}.")
    return value


def flag(name: str, default: Default) -> bool | Default:
    if not (value := text(name).lower()):
        return default
    if value not in (*_YES, *_NO):
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return value in _YES


def number(name: str, default: Default, least: int = 0, most: int = 10**12) -> int | Default:
    if not (value := text(name)):
        return default
    if not (value.isdecimal() and least <= int(value) <= most):
        raise ImproperlyConfigured(
            f"{name} must be a whole number from {least} to {most}, not {value!r}."
        )
    return int(value)


def kept_secret(path: Path) -> str:
    """The secret in this file, made on first use. Of two processes that race, one wins."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def host_of(address: SplitResult) -> str:
    name = address.hostname or ""
    return f"[{name}]" if ":" in name else name


def parse_address(typed: str) -> SplitResult:
    """Parse CASINO_ADDRESS, the site's URL. No scheme means HTTPS, except on loopback."""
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

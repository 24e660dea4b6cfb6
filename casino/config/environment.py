"""Reads settings from the environment, and refuses a bad one by name."""

import os
import secrets
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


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


def flag(name: str, default: bool) -> bool:
    value = text(name, str(default)).lower()
    if value not in _FLAGS:
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return _FLAGS[value]


def number(name: str, default: int, least: int = 0, most: int = 10**12) -> int:
    value = text(name, str(default))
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

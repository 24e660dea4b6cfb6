"""Reads settings from the environment, and refuses a bad one by name."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, urlsplit

from django.core.exceptions import ImproperlyConfigured

_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
# Each with its values, or with none if it names a file.
_REDIS_OPTIONS: dict[str, tuple[str, ...]] = {
    "ssl_ca_certs": (),
    "ssl_ca_path": (),
    "ssl_certfile": (),
    "ssl_keyfile": (),
    "ssl_cert_reqs": ("required", "optional", "none"),
    "ssl_check_hostname": ("true", "false", "True", "False"),
}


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


def redis_url(name: str) -> str:
    """A refusal does not repeat it, since it may hold a password."""
    url = text(name)
    with suppress(ValueError):
        parts = urlsplit(url)
        whole = parts.hostname and parts.port != 0 and re.fullmatch(r"/?\d*", parts.path)
        if not url:
            return url
        if parts.scheme in ("redis", "rediss") and whole:
            _check_redis_options(name, parts)
            return parts.geturl()
    raise ImproperlyConfigured(
        f"{name} must look like redis://:password@host:6379/0 or rediss://, with any / ? # or @"
        " in the password percent-encoded."
    )


def _check_redis_options(name: str, parts: SplitResult) -> None:
    """Celery and redis-py both read the URL, and agree on these options alone."""
    for option, value in parse_qsl(parts.query, keep_blank_values=True):
        if parts.scheme != "rediss" or option not in _REDIS_OPTIONS:
            raise ImproperlyConfigured(
                f"{name} takes no option {option[:40]!r}. The house sets its own time-outs, and"
                f" rediss:// takes {', '.join(_REDIS_OPTIONS)}."
            )
        allowed = _REDIS_OPTIONS[option]
        if not (value in allowed if allowed else Path(value).exists() and value):
            wanted = " or ".join(allowed) or "a path that exists"
            raise ImproperlyConfigured(f"In {name}, {option} must be {wanted}.")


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
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()

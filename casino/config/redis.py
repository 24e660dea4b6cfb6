"""Parses REDIS_URL, which names either one server or a list of Sentinels."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

# The allowed values of each option. An option with none takes a path.
_TLS_OPTIONS: dict[str, tuple[str, ...]] = {
    "ssl_ca_certs": (),
    "ssl_ca_path": (),
    "ssl_certfile": (),
    "ssl_keyfile": (),
    "ssl_cert_reqs": ("required", "optional", "none"),
    "ssl_check_hostname": ("true", "false", "True", "False"),
}
_SENTINEL_SCHEMES = ("redis+sentinel", "rediss+sentinel")


class Sentinels(NamedTuple):
    addresses: list[tuple[str, int]]
    master_name: str
    # Keyword arguments for redis-py: for the master, for a Sentinel, and for both.
    master: dict[str, Any]
    sentinel: dict[str, Any]
    tls: dict[str, Any]


def checked(url: str) -> str:
    """Return the URL if it is valid. An error never quotes it, since it may contain a password."""
    with suppress(ValueError):
        if not url:
            return url
        if sentinels(url):
            return _split(url).geturl()
        parts = urlsplit(url)
        whole = parts.hostname and parts.port != 0 and re.fullmatch(r"/?\d*", parts.path)
        if parts.scheme in ("redis", "rediss") and whole:
            _options(parts)
            return parts.geturl()
    raise ImproperlyConfigured(
        "REDIS_URL must look like redis://:password@host:6379/0 or rediss://, or like"
        " redis+sentinel://:password@host1:26379,host2:26379/master/0, with any / ? # or @ in the"
        " password percent-encoded."
    )


def sentinels(url: str) -> Sentinels | None:
    parts = _split(url)
    if parts.scheme not in _SENTINEL_SCHEMES:
        return None
    hosts = [urlsplit(f"//{unquote(each)}") for each in parts.netloc.rpartition("@")[2].split(",")]
    path = re.fullmatch(r"/([\w.-]+)(?:/(\d*))?", parts.path)
    if not (path and all(host.hostname and host.port != 0 for host in hosts)):
        raise ValueError("a Sentinel or the master's name is missing")
    options = _options(parts, "sentinel_password")
    sentinel = {"password": options.pop("sentinel_password", None)}
    master = {
        "username": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or None,
        "db": int(path[2] or 0),
    }
    tls: dict[str, Any] = {}
    if parts.scheme.startswith("rediss"):
        checks_name = options.get("ssl_check_hostname", "true").lower() == "true"
        tls = {"ssl_cert_reqs": "required", **options, "ssl_check_hostname": checks_name}
    addresses = [(host.hostname or "", host.port or 26379) for host in hosts]
    return Sentinels(addresses, path[1], master, sentinel, tls)


def _split(url: str) -> SplitResult:
    """Escape brackets first, because `urlsplit` refuses them in a list of IPv6 addresses."""
    return urlsplit(url.replace("[", "%5B").replace("]", "%5D"))


def _options(parts: SplitResult, *also: str) -> dict[str, str]:
    """Return the URL's options. Only those that both Celery and redis-py read are allowed."""
    given = parse_qsl(parts.query, keep_blank_values=True)
    for option, value in given:
        if option in also:
            continue
        if not parts.scheme.startswith("rediss") or option not in _TLS_OPTIONS:
            raise ImproperlyConfigured(
                f"REDIS_URL takes no option {option[:40]!r}. The house sets its own time-outs, and"
                f" rediss:// takes {', '.join(_TLS_OPTIONS)}."
            )
        allowed = _TLS_OPTIONS[option]
        if not (value in allowed if allowed else Path(value).exists() and value):
            wanted = " or ".join(allowed) or "a path that exists"
            raise ImproperlyConfigured(f"In REDIS_URL, {option} must be {wanted}.")
    return dict(given)

"""Builds Django's database settings from DATABASE_URL."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

_OPTIONS: dict[str, dict[str, Any]] = {
    "django.db.backends.sqlite3": {
        # SQLite has no row locks, so a transaction takes the write lock as it begins.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # Without recursive triggers, REPLACE would pass the append-only guards.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
        " PRAGMA recursive_triggers=ON",
    },
    "django.db.backends.postgresql": {
        "connect_timeout": 3,
        # Notice a server that vanished without closing the connection.
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "keepalives_count": 3,
        "tcp_user_timeout": 10_000,
        "application_name": "feltbook",
    },
}
# A process that freezes during a move must not keep its table's lock. The lock time-out is the
# shorter, or each of its other threads would get the lock in turn and keep it as long again.
_TIME_OUTS = "-c idle_in_transaction_session_timeout=5s -c lock_timeout=4s"
# The prepared statements of `ledger.core.db.sql` find rows by key, so one plan suits any values.
_PLAN_ONCE = "-c plan_cache_mode=force_generic_plan"


def described_by(url: str, data_dir: Path) -> dict[str, Any]:
    """Return the entry for `DATABASES`. An empty URL means the SQLite file in `data_dir`."""
    given: Any = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / "casino.sqlite3"}
    try:
        given = _parsed(url) if url else given
        options = _OPTIONS[given["ENGINE"]] | given.get("OPTIONS", {})
    except (ValueError, KeyError):
        example = "postgres://user:password@host/name"
        raise ImproperlyConfigured(f"DATABASE_URL must look like {example}.") from None
    if given["ENGINE"].endswith("postgresql"):
        given["ENGINE"] = "ledger.core.db.postgresql"
        options["options"] = f"{_TIME_OUTS} {_PLAN_ONCE} {options.get('options', '')}".strip()
    # Each thread keeps one connection, and checks it before a request or a task.
    return {**given, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def _parsed(url: str) -> Any:
    """Parse a URL. If it lists hosts, as in `@one:5432,two:5432/`, the writable one is used."""
    places = urlsplit(url).netloc.rpartition("@")[2]
    if "," not in places:
        return dj_database_url.parse(url)
    each: Any = [dj_database_url.parse(url.replace(places, one)) for one in places.split(",")]
    return each[0] | {
        "HOST": ",".join(one["HOST"] for one in each),
        "PORT": ",".join(str(one["PORT"] or 5432) for one in each),
        "OPTIONS": {"target_session_attrs": "read-write"} | each[0].get("OPTIONS", {}),
    }

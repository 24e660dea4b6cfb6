"""Makes every Redis client but Celery's. Under Sentinel, each new connection asks for the master.

No client retries: anything sent to Redis may be lost, and a move must not wait for it.
"""

from functools import cache
from typing import Any

import redis
import redis.asyncio
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

_PROMPT: dict[str, Any] = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}


def shared() -> redis.Redis:
    """Return the client that all of a process's threads share."""
    return _shared(settings.REDIS_URL)


def for_listening() -> redis.asyncio.Redis:
    """Return a new client with no read time-out, for pub/sub. The caller closes it."""
    options: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": None}
    if not settings.REDIS_SENTINELS:
        return redis.asyncio.Redis.from_url(settings.REDIS_URL, **options)
    client: redis.asyncio.Redis = _master(redis.asyncio.Sentinel, options)
    return client


def sentinels() -> dict[str, redis.Redis]:
    """Return a client for each Sentinel, by its address."""
    found: Any = settings.REDIS_SENTINELS
    return {
        f"{host}:{port}": _sentinel(settings.REDIS_URL, host, port)
        for host, port in found.addresses
    }


@cache
def _sentinel(url: str, host: str, port: int) -> redis.Redis:
    found: Any = settings.REDIS_SENTINELS
    tls = found.tls and {"ssl": True, **found.tls}
    return redis.Redis(host, port, retry=Retry(NoBackoff(), 0), **_PROMPT | found.sentinel | tls)


@cache
def _shared(url: str) -> redis.Redis:
    options = _PROMPT | {"retry": Retry(NoBackoff(), 0)}
    if not settings.REDIS_SENTINELS:
        return redis.Redis.from_url(url, **options)
    client: redis.Redis = _master(redis.Sentinel, options)
    return client


def _master(kind: Any, options: dict[str, Any]) -> Any:
    found: Any = settings.REDIS_SENTINELS
    tls = found.tls and {"ssl": True, **found.tls}
    sentinels = kind(found.addresses, sentinel_kwargs=_PROMPT | found.sentinel | tls)
    return sentinels.master_for(found.master_name, **options | found.master | tls)

"""Makes every Redis client but Celery's. Under Sentinel, each new connection asks for the master.

No client retries: anything sent to Redis may be lost, and a move must not wait for it.
"""

from functools import cache
from types import ModuleType
from typing import Any, cast

import redis
import redis.asyncio
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry


def shared() -> redis.Redis:
    """Return the client that all of a process's threads share."""
    return _shared(settings.REDIS_URL)


def for_listening() -> redis.asyncio.Redis:
    """Return a new client with no read time-out, for pub/sub. The caller closes it."""
    options = {"socket_connect_timeout": 1, "socket_timeout": None}
    return cast(redis.asyncio.Redis, _connect(redis.asyncio, options))


def sentinels() -> dict[str, redis.Redis]:
    """Return a client for each Sentinel, by its address."""
    return _sentinels(settings.REDIS_URL)


@cache
def _sentinels(url: str) -> dict[str, redis.Redis]:
    found: Any = settings.REDIS_SENTINELS
    return {
        f"{host}:{port}": redis.Redis(host, port, retry=Retry(NoBackoff(), 0), **found.sentinel)
        for host, port in found.addresses
    }


@cache
def _shared(url: str) -> redis.Redis:
    options = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5, "retry": Retry(NoBackoff(), 0)}
    return cast(redis.Redis, _connect(redis, options))


def _connect(library: ModuleType, options: dict[str, Any]) -> Any:
    """`library` is `redis` or `redis.asyncio`."""
    if not (found := settings.REDIS_SENTINELS):
        return library.Redis.from_url(settings.REDIS_URL, **options)
    sentinel = library.Sentinel(found.addresses, sentinel_kwargs=found.sentinel)
    return sentinel.master_for(found.master_name, **options | found.master)

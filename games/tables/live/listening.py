"""Subscribes in Redis to the tables that this process's viewers watch."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from redis.asyncio.client import PubSub

from ... import redis_clients
from ...cards.vault import CardKeyMissing
from ..engine import pushes
from ..engine.pushes import Push, Said
from .viewers import Viewer

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 2


class Listener:
    def __init__(
        self, watched: Mapping[int, set[Viewer]], deliver: Callable[[Push | Said], None]
    ) -> None:
        self._watched, self._deliver = watched, deliver
        # Set this whenever the watched tables change.
        self.changed = asyncio.Event()

    async def listen(self) -> None:
        """Deliver messages until the connection fails."""
        client = redis_clients.for_listening()
        async with client, client.pubsub() as pubsub:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await pubsub.subscribe(pushes.channel(0))  # No table has id 0. This connects.
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._update_subscriptions(pubsub))
                await self._receive(pubsub)

    async def _update_subscriptions(self, pubsub: PubSub) -> None:
        followed: set[int] = set()
        while True:
            self.changed.clear()
            before, followed = followed, set(self._watched)
            if new := followed - before:
                await pubsub.subscribe(*map(pushes.channel, new))
            if gone := before - followed:
                await pubsub.unsubscribe(*map(pushes.channel, gone))
            await self.changed.wait()

    async def _receive(self, pubsub: PubSub) -> None:
        """Ping when no message arrives, to detect a dead connection."""
        pinged = False
        while True:
            message = await pubsub.get_message(timeout=_TIMEOUT_SECONDS)
            if message is None and pinged:
                raise TimeoutError
            if pinged := message is None:
                await pubsub.ping()
            elif message["type"] == "message" and self._is_news(message["data"]):
                try:
                    self._deliver(pushes.from_redis(message["data"]))
                except CardKeyMissing:
                    logger.warning("a push was lost: it is under a card key that is not here")

    def _is_news(self, message: bytes) -> bool:
        """Most pushes were made by this process, whose viewers have them already."""
        if not (of := pushes.version_in(message)):
            return True
        table_id, version = of
        return any(viewer.version < version for viewer in self._watched.get(table_id, ()))

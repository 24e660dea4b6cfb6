"""Hears from Redis of the tables that this process's viewers watch, and of no others."""

import asyncio
import logging
from collections.abc import Callable, KeysView

from redis.asyncio.client import PubSub

from .. import redis_clients
from ..cards.vault import CardKeyMissing
from ..floor.table import pushes
from ..floor.table.pushes import Push, Said

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2


class Listener:
    def __init__(self, watched: KeysView[int], deliver: Callable[[Push | Said], None]) -> None:
        self._watched, self._deliver = watched, deliver
        # To be set whenever the watched tables are.
        self.changed = asyncio.Event()

    async def listen(self) -> None:
        """Until the connection fails."""
        client = redis_clients.for_listening()
        async with client, client.pubsub() as pubsub:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await pubsub.subscribe(pushes.channel(0))  # No table's. It opens the connection.
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._follow(pubsub))
                await self._hear(pubsub)

    async def _follow(self, pubsub: PubSub) -> None:
        followed: set[int] = set()
        while True:
            self.changed.clear()
            before, followed = followed, set(self._watched)
            if new := followed - before:
                await pubsub.subscribe(*map(pushes.channel, new))
            if gone := before - followed:
                await pubsub.unsubscribe(*map(pushes.channel, gone))
            await self.changed.wait()

    async def _hear(self, pubsub: PubSub) -> None:
        """Pings when all is quiet, since a dead connection is quiet too."""
        pinged = False
        while True:
            message = await pubsub.get_message(timeout=_PATIENCE_SECONDS)
            if message is None and pinged:
                raise TimeoutError
            if pinged := message is None:
                await pubsub.ping()
            elif message["type"] == "message":
                try:
                    self._deliver(pushes.from_redis(message["data"]))
                except CardKeyMissing:
                    logger.warning("a push was lost: it is under a card key that is not here")

"""Hears from Redis of the tables that this process's viewers watch, and of no others."""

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

_PATIENCE_SECONDS = 2


class Listener:
    def __init__(
        self, watched: Mapping[int, set[Viewer]], deliver: Callable[[Push | Said], None]
    ) -> None:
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

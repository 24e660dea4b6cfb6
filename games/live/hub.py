"""One per web process: hears each table's messages, and gives every viewer their share."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections
from django.utils import timezone

from ledger import languages
from ledger.books.chain import utc_text
from ledger.refusals import Missing

from .. import metrics
from ..floor.players.watchers import note_watchers
from ..floor.room import chat
from ..floor.table import admission, outbox
from ..floor.table.pushes import Push, Said
from ..floor.table.view import current_views
from ..models import Table
from . import credentials
from .credentials import Credential
from .listening import Listener

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

TICK_SECONDS = 2
SIGNED_OUT, NOT_FOUND, TOO_SLOW = 4401, 4404, 4408
_BACKLOG = 64
_AT_A_TIME = 100


@dataclass(eq=False)
class Viewer:
    table_id: int
    credential: Credential
    language: str = languages.ENGLISH.code
    version: int = -1
    # Whether a view was sent since the last tick.
    fresh: bool = False
    # The latest message that they were told of, if they have asked to hear of chat.
    chat: int | None = None
    # Frames to send, or a code to close with.
    waiting: asyncio.Queue[str | int] = field(default_factory=asyncio.Queue)

    def give(self, frame: str | int) -> None:
        if self.waiting.qsize() <= _BACKLOG:
            self.waiting.put_nowait(frame if self.waiting.qsize() < _BACKLOG else TOO_SLOW)

    def tell_of_chat(self, message_id: int) -> None:
        if self.chat is not None:
            self.chat = max(self.chat, message_id)
            self.give('{"type":"chat"}')


class Hub:
    def __init__(self) -> None:
        self.viewers: dict[int, set[Viewer]] = {}
        self.per_user: Counter[int] = Counter()
        self._listener = Listener(self.viewers.keys(), self.deliver)
        self._threads = ThreadPoolExecutor(2, "sockets")
        # By table and language: the task that is making the view, and the newest version heard of.
        self._wording: dict[tuple[int, str], asyncio.Task[None]] = {}
        self._wanted: dict[tuple[int, str], int] = {}

    def join(self, viewer: Viewer) -> None:
        self.viewers.setdefault(viewer.table_id, set()).add(viewer)
        self.per_user[viewer.credential.user_id] += 1
        self._listener.changed.set()
        metrics.sockets.inc()

    def part(self, viewer: Viewer) -> None:
        self.viewers[viewer.table_id].remove(viewer)
        if not self.viewers[viewer.table_id]:
            del self.viewers[viewer.table_id]
        self.per_user[viewer.credential.user_id] -= 1
        self._listener.changed.set()
        metrics.sockets.dec()

    def deliver(self, message: Push | Said) -> None:
        """A push is in the language of whoever made the change. Viewers who read another are sent
        a view that is made for them."""
        for viewer in self.viewers.get(message.table_id, ()):
            if isinstance(message, Said):
                viewer.tell_of_chat(message.message_id)
            elif viewer.version >= message.version:
                pass
            elif viewer.language == message.language:
                viewer.version, viewer.fresh = message.version, True
                view = message.seen_by(viewer.credential.user_id).decode()
                viewer.give(f'{{"type":"view","table":{view}}}')
            else:
                self._want((message.table_id, viewer.language), message.version)

    def _want(self, view: tuple[int, str], version: int) -> None:
        self._wanted[view] = max(version, self._wanted.get(view, version))
        if view not in self._wording:
            self._wording[view] = asyncio.create_task(self._word(view))

    async def _word(self, view: tuple[int, str]) -> None:
        """If this fails, it is a lost push like any other."""
        try:
            made_for = None
            with suppress(DatabaseError, Missing):
                while made_for != self._wanted[view]:
                    made_for = self._wanted[view]
                    self.deliver(await self.ask_database(message_for, *view))
        finally:
            del self._wording[view], self._wanted[view]

    async def ask_database(self, work: Callable[..., Result], *args: Any) -> Result:
        def run() -> Result:
            close_old_connections()
            return work(*args)

        return await asyncio.get_running_loop().run_in_executor(self._threads, run)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def from_a_thread(message: Push | Said) -> None:
            loop.call_soon_threadsafe(self.deliver, message)

        jobs = [
            (self._tick, TICK_SECONDS),
            *[(self._listener.listen, 0.5)] * bool(settings.REDIS_URL),
        ]
        tasks = [asyncio.create_task(_forever(job, rest)) for job, rest in jobs]
        outbox.sender.listeners.append(from_a_thread)
        try:
            yield
        finally:
            outbox.sender.listeners.remove(from_a_thread)
            for task in tasks:
                task.cancel()

    async def _tick(self) -> None:
        """Repeat each table's version from the database, so that a lost push is noticed."""
        viewers = [viewer for watching in self.viewers.values() for viewer in watching]
        if not viewers:
            return
        held = {viewer.credential for viewer in viewers}
        tables, ended, shut_out = await self.ask_database(_survey, list(self.viewers), held)
        for place, viewer in enumerate(viewers):
            version, said = tables.get(viewer.table_id, (None, 0))
            if viewer.credential in ended:
                viewer.give(SIGNED_OUT)
            elif (viewer.table_id, viewer.credential.user_id) in shut_out:
                viewer.give(NOT_FOUND)
            elif version is not None and (version > viewer.version or not viewer.fresh):
                now = utc_text(timezone.now())
                viewer.give(f'{{"type":"version","version":{version},"now":"{now}"}}')
            if said > (viewer.chat or 0):
                viewer.tell_of_chat(said)
            viewer.fresh = False
            if place % _AT_A_TIME == _AT_A_TIME - 1:
                await asyncio.sleep(0.01)  # A move must not wait behind all of these.


def message_for(table_id: int, language: str) -> Push:
    with languages.speaking(languages.find(language) or languages.ENGLISH):
        return current_views(table_id).push


def _survey(
    table_ids: list[int], held: set[Credential]
) -> tuple[dict[int, tuple[int, int]], set[Credential], set[tuple[int, int]]]:
    """Each table's version and latest message, and who may no longer watch."""
    note_watchers(table_ids)
    rows = chat.with_latest(Table.objects.filter(pk__in=table_ids))
    tables = {pk: (now, said or 0) for pk, now, said in rows.values_list("pk", "version", "latest")}
    return tables, credentials.ended(held), admission.shut_out(table_ids)


async def _forever(job: Callable[[], Any], rest_seconds: float) -> None:
    while True:
        try:
            await job()
        except Exception as error:
            logger.warning("%s failed, and will be retried: %s", job.__name__, type(error).__name__)
        await asyncio.sleep(rest_seconds)

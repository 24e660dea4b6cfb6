"""Delivers each table's updates to its viewers. Each web process has one hub."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections
from django.db.models import F
from redis.asyncio.client import PubSub

from ledger.books.chain import utc_text
from ledger.core import clock, languages
from ledger.core.refusals import Missing
from ledger.models import User

from ... import metrics, redis_clients
from ...cards.vault import CardKeyMissing
from ...lobby import chat
from ...models import Table
from .. import history
from ..engine import admission, outbox, pushes
from ..engine.loading import load_round
from ..engine.pushes import ChatNotice, Push
from ..engine.view import current_views
from ..players import seats
from . import credentials
from .credentials import Credential
from .viewers import (
    NOT_FOUND,
    PROOFS,
    REMINDERS,
    SIGNED_OUT,
    TRY_LATER,
    Shown,
    Viewer,
    mark_watched,
)

logger = logging.getLogger(__name__)

_REDIS_TIMEOUT = 2
Result = TypeVar("Result")
TICK_SECONDS = 2
_AT_A_TIME = 100
# A reminder that is changed in another tab is noticed within this time.
_RECHECK_MINUTES = 5


class Hub:
    def __init__(self, give_way: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)) -> None:
        """`give_way` waits briefly for a moment in which no move is being served."""
        self.viewers: dict[int, set[Viewer]] = {}
        self.per_user: Counter[int] = Counter()
        self._listener = Listener(self.viewers, self.deliver)
        self._threads = ThreadPoolExecutor(3, "sockets")
        self._give_way, self._one_at_a_time = give_way, asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        # The newest version requested of each view that is being made, by table and language.
        self._wanted: dict[tuple[int, str], int] = {}

    def join(self, viewer: Viewer) -> None:
        self.viewers.setdefault(viewer.table_id, set()).add(viewer)
        self.per_user[viewer.credential.user_id] += 1
        self._listener.changed.set()
        metrics.sockets.inc()

    def leave(self, viewer: Viewer) -> None:
        self.viewers[viewer.table_id].remove(viewer)
        if not self.viewers[viewer.table_id]:
            del self.viewers[viewer.table_id]
        self.per_user[viewer.credential.user_id] -= 1
        self._listener.changed.set()
        metrics.sockets.dec()

    async def send_first_view(self, viewer: Viewer) -> None:
        """Send a new viewer the table, unless a push reaches them first."""

        def first_view() -> Push | None:
            return None if viewer.shown else _push_for(viewer.table_id, viewer.language)

        try:
            if push := await self.when_quiet(first_view):
                self.deliver(push)
        except Missing:
            viewer.give(NOT_FOUND)
        except DatabaseError:
            viewer.give(TRY_LATER)

    def deliver(self, message: Push | ChatNotice, only: Viewer | None = None) -> None:
        """A push is in the language of whoever made the change, so others get their own view."""
        watching = {only} if only else self.viewers.get(message.table_id, set())
        if isinstance(message, ChatNotice):
            for viewer in watching:
                viewer.tell_of_chat(message.message_id)
            return
        shown, at_its_end = Shown(message), []
        for viewer in watching:
            if viewer.version >= message.version:
                continue
            if viewer.language != message.language:
                self._request_view((message.table_id, viewer.language), message.version)
                continue
            viewer.show(shown)
            if _newly_ended(viewer, shown):
                at_its_end.append(viewer)
        if at_its_end:
            self.start(self._after_round(at_its_end[0].ended_round, at_its_end))

    async def _after_round(self, round_id: int, viewers: list[Viewer]) -> None:
        """Send the proofs and reminders. If this fails, the page fetches them over REST."""
        with suppress(DatabaseError, Missing):
            for viewer, kind, fields in await self.when_quiet(_round_end_frames, round_id, viewers):
                viewer.tell(kind, **fields)

    def _request_view(self, view: tuple[int, str], version: int) -> None:
        if view not in self._wanted:
            self.start(self._translate(view))
        self._wanted[view] = max(version, self._wanted.get(view, version))

    async def _translate(self, view: tuple[int, str]) -> None:
        """Deliver a table's view in one language. A failure is recovered like any lost push."""
        try:
            made_for = None
            with suppress(DatabaseError, Missing):
                while made_for != self._wanted[view]:
                    made_for = self._wanted[view]
                    self.deliver(await self.ask_database(_push_for, *view))
        finally:
            del self._wanted[view]

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start a task, and keep a reference to it until it ends."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def ask_database(self, work: Callable[..., Result], *args: Any) -> Result:
        def run() -> Result:
            close_old_connections()
            return work(*args)

        return await asyncio.get_running_loop().run_in_executor(self._threads, run)

    async def when_quiet(self, work: Callable[..., Result], *args: Any) -> Result:
        """Run database work between moves, so that a burst of connections does not delay play."""
        async with self._one_at_a_time:
            await self._give_way()
            return await self.ask_database(work, *args)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def from_a_thread(message: Push | ChatNotice) -> None:
            loop.call_soon_threadsafe(self.deliver, message)

        self.start(_forever(self._tick, TICK_SECONDS))
        if settings.REDIS_URL:
            self.start(_forever(self._listener.listen, 0.5))
        outbox.sender.listeners.append(from_a_thread)
        try:
            yield
        finally:
            outbox.sender.listeners.remove(from_a_thread)
            for task in self._tasks:
                task.cancel()

    async def _tick(self) -> None:
        """Send each table's version from the database, so that a client notices a lost push."""
        viewers = [viewer for watching in self.viewers.values() for viewer in watching]
        if not viewers:
            return
        in_use = {viewer.credential for viewer in viewers}
        tables, ended, shut_out = await self.ask_database(_poll, list(self.viewers), in_use)
        now = utc_text(clock.now())
        for place, viewer in enumerate(viewers):
            version, chat_id = tables.get(viewer.table_id, (None, 0))
            if viewer.credential in ended:
                viewer.give(SIGNED_OUT)
            elif (viewer.table_id, viewer.credential.user_id) in shut_out:
                viewer.give(NOT_FOUND)
            elif viewer.shown and version is not None:  # The rest await their first view.
                if version > viewer.version or not viewer.fresh:
                    viewer.tell("version", version=max(version, viewer.version), now=now)
                if chat_id > viewer.chat:
                    viewer.tell_of_chat(chat_id)
            viewer.fresh = False
            if place % _AT_A_TIME == _AT_A_TIME - 1:
                await asyncio.sleep(0.01)  # A move must not wait behind all of these.
                now = utc_text(clock.now())


class Listener:
    """Subscribes in Redis to the tables that this process's viewers watch."""

    def __init__(
        self, watched: Mapping[int, set[Viewer]], deliver: Callable[[Push | ChatNotice], None]
    ) -> None:
        self._watched, self._deliver = watched, deliver
        # Set this whenever the watched tables change.
        self.changed = asyncio.Event()

    async def listen(self) -> None:
        """Deliver messages until the connection fails."""
        client = redis_clients.for_listening()
        async with client, client.pubsub() as pubsub:
            async with asyncio.timeout(_REDIS_TIMEOUT):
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
            message = await pubsub.get_message(timeout=_REDIS_TIMEOUT)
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


def _push_for(table_id: int, language: str) -> Push:
    with languages.speaking(languages.find(language) or languages.ENGLISH):
        return current_views(table_id).push


def _poll(
    table_ids: list[int], in_use: set[Credential]
) -> tuple[dict[int, tuple[int, int]], set[Credential], set[tuple[int, int]]]:
    """Return each table's last pushed version and latest message, and who may no longer watch."""
    mark_watched(table_ids)
    rows = chat.with_latest(Table.objects.filter(pk__in=table_ids))
    columns = rows.values_list("pk", F("version") - F("unpushed"), "latest")
    tables = {pk: (version, chat_id or 0) for pk, version, chat_id in columns}
    return tables, credentials.ended(in_use), admission.shut_out(table_ids)


async def _forever(job: Callable[[], Any], rest_seconds: float) -> None:
    while True:
        try:
            await job()
        except Exception as error:
            logger.warning("%s failed, and will be retried: %s", job.__name__, type(error).__name__)
        await asyncio.sleep(rest_seconds)


def _newly_ended(viewer: Viewer, shown: Shown) -> bool:
    """Whether this view is the first to show a seated viewer that the round has ended."""
    if viewer.wants.isdisjoint((PROOFS, REMINDERS)):
        return False
    round_ = shown.public["round"]
    if not round_ or round_["status"] == "live" or round_["id"] == viewer.ended_round:
        return False
    if viewer.credential.user_id not in shown.push.private:
        return False
    viewer.ended_round = int(round_["id"])
    return True


def _round_end_frames(
    round_id: int, viewers: list[Viewer]
) -> list[tuple[Viewer, str, dict[str, Any]]]:
    """Return the proofs and reminders to send, each as its viewer, type and fields."""
    ended, made = load_round(round_id), []
    for viewer in viewers:
        user_id = viewer.credential.user_id
        if REMINDERS in viewer.wants and time.monotonic() >= viewer.quiet_until:
            sitting = seats.playing_time(User.objects.get(pk=user_id), clock.now())
            viewer.quiet_until = time.monotonic() + 60 * _minutes_of_quiet(sitting)
            made.append((viewer, "sitting", {"sitting": sitting}))
        if PROOFS in viewer.wants and ended and ended.seat_of(user_id) and not ended.by_hand:
            made.append((viewer, "proof", {"proof": history.proof_for(ended, user_id)}))
    return made


def _minutes_of_quiet(sitting: dict[str, Any]) -> int:
    """Return for how long no reminder can fall due."""
    every = sitting["reminder_minutes"]
    until_due: int = every - sitting["minutes"] % every - 1 if every else _RECHECK_MINUTES
    return min(until_due, _RECHECK_MINUTES)

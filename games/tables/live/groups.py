"""Applies the moves and cuts that arrive on a process's sockets, in groups that share a commit.

Whatever arrives while one group is being committed forms the next. A busy process also spaces its
groups out, because a move costs far less in a larger one.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from django.db import close_old_connections

from ..engine import inputs, outbox
from ..engine.inputs import Input
from ..engine.view import Views
from . import credentials
from .credentials import Credential

LARGEST_GROUP = 50
# The least time from one group to the next: for each table that is watched here, and at most.
SECONDS_A_TABLE, MOST_SECONDS = 0.000_15, 0.05


class Groups:
    def __init__(self, busy: Callable[[], AbstractContextManager[None]]) -> None:
        """`busy` is entered while a group is being applied, so that other work can give way."""
        self._busy = busy
        self._thread = ThreadPoolExecutor(1, "moves")
        self._waiting: list[tuple[Credential, Input, asyncio.Future[Views | None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def apply(self, credential: Credential, given: Input) -> Views | None:
        """Return the new views, or None if the input has to be tried under its table's lock."""
        self._waiting.append((credential, given, result := asyncio.Future[Views | None]()))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._apply_waiting())
        return await result

    async def _apply_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while group := self._waiting[:LARGEST_GROUP]:
            del self._waiting[:LARGEST_GROUP]
            began = loop.time()
            senders = {given: credential for credential, given, _ in group}
            try:
                with self._busy():
                    views, failure = await loop.run_in_executor(self._thread, _apply, senders), None
            except Exception as error:
                views, failure = {}, error
            for _, given, result in group:
                if result.cancelled():
                    continue
                if failure:
                    result.set_exception(failure)
                else:
                    result.set_result(views.get(given))
            apart = min(SECONDS_A_TABLE * len(outbox.sender.languages), MOST_SECONDS)
            await asyncio.sleep(began + apart - loop.time() if len(group) < LARGEST_GROUP else 0)


def _apply(senders: dict[Input, Credential]) -> dict[Input, Views | None]:
    close_old_connections()
    ended = credentials.ended(set(senders.values()))
    allowed = [given for given, by in senders.items() if by.is_player and by not in ended]
    return dict(zip(allowed, inputs.apply_together(allowed), strict=True))

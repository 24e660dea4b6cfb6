"""Several server processes on one thread, so that a test decides the order of all that they do.

Each has the real hub, listener and sender. Redis and the event loops are replaced by one list of
pending work, from which the test runs or drops items as it likes.
"""

import json
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from games import redis_clients
from games.tables.engine import memory, outbox
from games.tables.live import credentials, hub
from games.tables.live.hub import Hub
from games.tables.live.viewers import Viewer
from ledger.users import sessions

from .cast import user


class Pending(NamedTuple):
    # "redis", "push", "task" or "timer".
    kind: str
    process: "Process"
    work: Callable[[], object]

    def run(self):
        with self.process.active():
            self.work()


class Network:
    """Stands in for the Redis client. Each process subscribes to the tables that it serves."""

    def __init__(self, monkeypatch, settings):
        self.processes, self.pending = [], []
        settings.REDIS_URL = "redis://never-connected.invalid/0"
        monkeypatch.setattr(redis_clients, "shared", lambda: self)
        monkeypatch.setattr(outbox, "queue_wake_ups", lambda due: None)

    def pubsub_numsub(self, *channels):
        return [(name, len(self._subscribers(name))) for name in channels]

    def publish(self, channel, message):
        for process in self._subscribers(channel):
            process.later("redis", process.hub._listener._hear, message)

    def pipeline(self, transaction):
        return self

    def execute(self):
        pass

    def _subscribers(self, channel):
        return [each for each in self.processes if channel in each.sender.subscribed]

    def take(self, *kinds):
        """Remove and return the pending work of these kinds."""
        taken = [each for each in self.pending if each.kind in kinds]
        self.pending = [each for each in self.pending if each.kind not in kinds]
        return taken

    def settle(self):
        """Deliver everything in order. No timer fires."""
        while due := self.take("redis", "push", "task"):
            for each in due:
                each.run()


class Process:
    """A web process, or a worker if it has no viewers."""

    def __init__(self, network):
        self.network, self.states, self.sender, self.hub = network, {}, outbox.Sender(), Hub()
        network.processes.append(self)
        self.sender.deliver = partial(self.later, "push", self.hub.deliver)
        self.hub.start = partial(self.later, "task", complete)
        self.hub.ask_database = self.hub.when_quiet = _at_once

    def later(self, kind, work, *args):
        self.network.pending.append(Pending(kind, self, partial(work, *args)))

    def call_later(self, seconds, work, *args):
        """The only method of an event loop that the hub still needs."""
        self.later("timer", work, *args)

    @contextmanager
    def active(self):
        """Code in this block runs as this process."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(memory, "_states", self.states)
            patch.setattr(outbox, "sender", self.sender)
            patch.setattr(hub, "asyncio", SimpleNamespace(get_running_loop=lambda: self))
            yield

    def connect(self, table_id, name, language="en", wants=()):
        """Return a new viewer, who has been sent their first view."""
        token = sessions.issue_token(user(name), "test")[1]
        credential = credentials.identify({"authorization": f"Bearer {token}"})
        return self.join(Viewer(table_id, credential, language, set(wants)))

    def join(self, viewer):
        with self.active():
            self.hub.join(viewer)
            self.sender.subscribed.add(outbox.channel(viewer.table_id))
            complete(self.hub.send_view(viewer))
        return viewer

    def tick(self):
        with self.active():
            complete(self.hub._tick())


async def _at_once(work, *args):
    return work(*args)


def complete(coroutine):
    """Run a coroutine that never has to wait."""
    with suppress(StopIteration):
        coroutine.send(None)
        raise AssertionError("it waited")


def frames_of(viewer):
    """Remove and return the frames that wait for a viewer."""
    return [json.loads(viewer.waiting.get_nowait()) for _ in range(viewer.waiting.qsize())]

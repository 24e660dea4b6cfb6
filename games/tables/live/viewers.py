"""A WebSocket's viewer, the frames that they are sent, and the record that a table is watched."""

import asyncio
from collections.abc import Set
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Q

from ledger.books import house
from ledger.core import clock, languages

from ...models import Table
from ...rules.picture import outlines
from ..engine.view import Views
from .credentials import Credential

SIGNED_OUT, NOT_FOUND, TOO_SLOW, TOO_MANY, TRY_LATER = 4401, 4404, 4408, 4429, 1013
# What a client may ask for, in the socket's query.
EXTRAS = CHAT, CHANGES, PROOFS, REMINDERS = "chat", "changes", "proofs", "reminders"
_BACKLOG = 64
# This is longer than the time between a spectator's polls, or between checks of an open socket.
WATCH_LASTS = timedelta(seconds=12)


class Shown:
    """A table's views, with the parts of their frames that all viewers share."""

    def __init__(self, views: Views) -> None:
        self.views, self.round = views, views.public["round"]
        # By the pushed version that they follow.
        self._patches: dict[int, bytes] = {}
        self._events: dict[int, bytes] = {}

    def changes_since(self, before: "Shown", user_id: int) -> bytes:
        old, new = before.views, self.views
        if old.pushed_version not in self._patches:
            # Views of one pushed version differ only in these two, so they are always replaced.
            steps = patch(old.public | {"version": None, "now": None}, new.public)
            self._patches[old.pushed_version] = orjson.dumps(steps)
        changes, own = self._patches[old.pushed_version], new.private.get(user_id)
        if own == old.private.get(user_id):
            return changes
        return b'%s,{"op":"replace","path":"/you","value":%s}]' % (changes[:-1], orjson.dumps(own))

    def events_since(self, before: "Shown") -> bytes:
        if (version := before.views.pushed_version) not in self._events:
            same_round = before.round and self.round and before.round["id"] == self.round["id"]
            seen, events = before.views.events if same_round else (), self.views.events
            new = events[len(seen) :] if events[: len(seen)] == seen else [{"kind": "rewind"}]
            self._events[version] = orjson.dumps(outlines(new))
        return self._events[version]

    def awaits_the_end_of_another_round(self, later: Views) -> bool:
        """Return whether this shows a round in play, and the later views show a different one."""
        is_live = self.round and self.round["status"] == "live"
        return bool(is_live and self.round["id"] != later.public["round"]["id"])


@dataclass(eq=False)
class Viewer:
    table_id: int
    credential: Credential
    language: str = languages.ENGLISH.tag
    wants: Set[str] = frozenset()
    # The last view that they were sent, and whether it was since the last tick.
    shown: Shown | None = None
    fresh: bool = False
    # The ids of the last chat message and the last ended round that they were sent.
    chat: int = 0
    ended_round: int = 0
    # No reminder can fall due before this time, by `time.monotonic`.
    quiet_until: float = 0
    # The minute in which they last moved, which renewed their session.
    active_minute: int = 0
    # Frames to send, or a code to close with.
    waiting: asyncio.Queue[bytes | int] = field(default_factory=asyncio.Queue)

    @property
    def user_id(self) -> int:
        return self.credential.user_id

    @property
    def version(self) -> int:
        return self.shown.views.version if self.shown else -1

    def give(self, frame: bytes | int) -> None:
        if self.waiting.qsize() <= _BACKLOG:
            self.waiting.put_nowait(frame if self.waiting.qsize() < _BACKLOG else TOO_SLOW)

    def tell(self, kind: str, **fields: Any) -> None:
        self.give(orjson.dumps({"type": kind, **fields}, option=orjson.OPT_UTC_Z))

    def show(self, shown: Shown) -> None:
        user_id, before = self.credential.user_id, self.shown
        self.shown, self.fresh = shown, True
        events = shown.events_since(before) if before else b"[]"
        if before and CHANGES in self.wants:
            changes = shown.changes_since(before, user_id)
            self.give(b'{"type":"changes","events":%s,"patch":%s}' % (events, changes))
        else:
            view = shown.views.json_for(user_id)
            self.give(b'{"type":"view","events":%s,"table":%s}' % (events, view))

    def tell_of_chat(self, message_id: int) -> None:
        if CHAT in self.wants:
            self.chat = max(self.chat, message_id)
            self.tell("chat")


def patch(old: Any, new: Any, path: str = "") -> list[dict[str, Any]]:
    """Return the JSON Patch (RFC 6902) between two values that differ.

    Successive views share their unchanged parts, so this looks inside only those that changed.
    """
    if type(old) is type(new) is dict and old.keys() == new.keys():
        return [
            step
            for key, value in new.items()
            if value is not old[key] and value != old[key]
            for step in patch(old[key], value, f"{path}/{_escaped(key)}")
        ]
    if type(old) is type(new) is list and old and new:
        return _patch_list(old, new, path)
    return [{"op": "replace", "path": path, "value": new}]


def _patch_list(old: list[Any], new: list[Any], path: str) -> list[dict[str, Any]]:
    """Lists mostly grow at the end, and the commentary also drops its oldest lines."""
    gone = old.index(new[0]) if new[0] in old else len(old)
    kept = len(old) - gone
    if gone < kept and old[gone:] == new[:kept]:
        added = [{"op": "add", "path": f"{path}/-", "value": item} for item in new[kept:]]
        return [*[{"op": "remove", "path": f"{path}/0"}] * gone, *added]
    if len(old) == len(new) and type(new[0]) is dict:
        return [
            step
            for place, item in enumerate(new)
            if item is not old[place] and item != old[place]
            for step in patch(old[place], item, f"{path}/{place}")
        ]
    return [{"op": "replace", "path": path, "value": new}]


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def mark_watched(table_ids: list[int]) -> None:
    """In a demo, record that somebody is watching, so that practice players keep playing."""
    if table_ids and house.current().is_demo:
        now = clock.now()
        stale = Q(watched_at=None) | Q(watched_at__lt=now - WATCH_LASTS / 3)
        due = Table.objects.filter(stale, pk__in=table_ids)
        if due.exists():
            with transaction.atomic():
                unlocked = due.select_for_update(no_key=True, skip_locked=True)
                Table.objects.filter(pk__in=unlocked.values("pk")).update(watched_at=now)

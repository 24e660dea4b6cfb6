"""One player: a socket to watch, and the requests that the table page would send."""

import asyncio
import time
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from random import Random

import orjson

from tests.support import cast

from ..client import Failed
from ..policy import ordinary_move

THINK_SECONDS = (1.5, 4.5)
LEFT_TO_TIME_OUT = 1 / 20
# As in the table page's scripts.
REMINDER_CHECK_SECONDS, SPREAD_SECONDS = 300, 1.5


@dataclass
class Notes:
    """What the players saw. Each list holds tuples that start with a time."""

    # The time of sending, the mover, and the table's version that the move made.
    moves: list = field(default_factory=list)
    # The time that was set, and how many seconds after it a player saw the effect.
    timeouts: list = field(default_factory=list)
    deals: list = field(default_factory=list)
    requests: int = 0
    errors: Counter = field(default_factory=Counter)


class Player:
    def __init__(self, client, table_id, neighbours, notes, luck: Random):
        self.client, self.table_id, self.notes, self.luck = client, table_id, notes, luck
        self.neighbours = neighbours
        self.view = None
        # Each version that arrived, and when.
        self.versions, self.times = [], []
        self._turn = self._ended = self._ignored_until = None
        self._mending, self._ask_from = False, 0

    def saw(self, version):
        """When this player first saw that version or a later one, if they have."""
        place = bisect_left(self.versions, version)
        return self.times[place] if place < len(self.times) else None

    async def play(self, tasks, after_seconds):
        """Until cancelled."""
        self._tasks = tasks
        await asyncio.sleep(after_seconds)
        allowed = await self._call("GET", "buy-in/")
        if not allowed:
            return
        await self._call("POST", "sit/", {"amount": allowed["max"]}, cast.key())
        async for frame in self.client.frames(self.table_id):
            self._hear(orjson.loads(frame))
        self.notes.errors["a socket closed"] += 1

    def _hear(self, message):
        if message["type"] == "view":
            self._take(message["table"])
        elif self.view and message["version"] > self.view["version"]:
            self._start(self._call("GET", ""))

    def _start(self, work):
        self._tasks.create_task(work)

    async def _call(self, method, path, body=None, key=None):
        """A path that starts with a slash is not the table's. Gives None after an error."""
        url = path[1:] if path.startswith("/") else f"tables/{self.table_id}/{path}"
        self.notes.requests += 1
        try:
            answer = await self.client.call(f"{method} {url}", body, key)
        except Failed as error:
            self.notes.errors[str(error)] += 1
            return None
        if "version" in answer:
            self._take(answer)
        return answer

    def _take(self, view):
        if self.view and view["version"] <= self.view["version"]:
            return
        now, before, self.view = time.time(), self.view, view
        self.versions.append(view["version"])
        self.times.append(now)
        shown, you = view["round"], view["you"]
        if not (shown and you and you["seat"]):
            return
        if before and before["starts_at"] and shown["status"] == "live" and you["seat"] == 1:
            self.notes.deals.append(_lateness(before["starts_at"], now))
        turn = you["prompt"] and {"round": shown["id"], "prompt": you["prompt"]["id"]}
        if turn != self._turn:
            self._change_turn(turn, now)
        if shown["status"] != "live" and shown["id"] != self._ended:
            self._ended = shown["id"]
            self._after_round()
        if you["sitting_out"] and not self._mending:
            self._mending = True
            self._start(self._come_back(you["sitting_out"]["code"]))

    def _change_turn(self, turn, now):
        if self._ignored_until:
            self.notes.timeouts.append(_lateness(self._ignored_until, now))
        self._turn, self._ignored_until = turn, None
        if turn and self.luck.random() < LEFT_TO_TIME_OUT:
            self._ignored_until = self.view["round"]["deadline"]
        elif turn:
            self._start(self._move(turn, self.view["you"]["prompt"]))

    async def _move(self, turn, prompt):
        await asyncio.sleep(self.luck.uniform(*THINK_SECONDS))
        move = turn | ordinary_move(prompt, self.luck)
        if move["action"] == "ante":
            move["cut"] = cast.key()
        sent = time.time()
        if view := await self._call("POST", "moves/", move):
            self.notes.moves.append((sent, self, view["version"]))

    def _after_round(self):
        view = self.view
        if view["you"]["round_seat"]:
            self._start(self._call_soon("GET", f"/rounds/{view['round']['id']}/proof/"))
        if time.time() >= self._ask_from:
            self._ask_from = time.time() + REMINDER_CHECK_SECONDS
            self._start(self._call("GET", "/me/sitting/"))
        if view["poker"] and view["next_deck"]:
            cut = {"number": view["next_deck"]["number"], "cut": cast.key()}
            self._start(self._call_soon("POST", "cut/", cut))

    async def _call_soon(self, *request):
        await asyncio.sleep(self.luck.uniform(0, SPREAD_SECONDS))
        await self._call(*request)

    async def _come_back(self, why):
        if why != "short":
            await self._call("POST", "sit-out/", {"out": False})
        elif allowed := await self._call("GET", "buy-in/"):
            await self._call("POST", "top-up/", {"amount": allowed["max"]}, cast.key())
        self._mending = False


def _lateness(due, now):
    due = datetime.fromisoformat(due).timestamp()
    return due, now - due

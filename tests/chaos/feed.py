"""Keeps one viewer's view of a table up to date, by socket or else by polling, as the page does."""

import json
import threading
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from copy import deepcopy
from uuid import uuid4

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from ..support.patches import apply_patch

# These match the table page's, in feed.js.
POLL_SECONDS, SILENCE_SECONDS, RECONNECT_SECONDS, PATIENCE_SECONDS = 1, 5.5, 2.5, 3
SETTLED = (200, 400, 403, 404, 409)


class Feed:
    """With `by_socket`, it receives patches and sends moves on its socket. Otherwise it receives
    whole views, and moves go over REST."""

    def __init__(self, wire, token, table, by_socket=False):
        self.wire, self.token, self.table, self.by_socket = wire, token, table, by_socket
        self.view, self.seen, self.pushed_at = None, [], 0
        self._taking, self._socket, self._awaited = threading.Lock(), None, {}

    def take(self, view):
        with self._taking:
            if self.view is None or view["version"] > self.view["version"]:
                self.view = view
                self.seen.append((view["version"], time.time()))

    def is_connected(self):
        return self._socket is not None

    def send_move(self, body):
        """Return the socket's answer, or None if the move must be sent again over REST."""
        socket, label, answer = self._socket, uuid4().hex, Future()
        if not (self.by_socket and socket):
            return None
        self._awaited = {label: answer}
        with suppress(OSError, WebSocketException, CancelledError):
            socket.send(json.dumps({"type": "move", "id": label, **body}))
            frame = answer.result(PATIENCE_SECONDS)
            if frame["status"] in SETTLED:
                return frame
            if frame["status"] not in (429, 503):
                self.wire.breaches.append(f"the move {body} got a {frame['status']} on its socket")
        self.wire.count("left to REST")
        return None

    def run(self):
        while not self.wire.over.is_set():
            url = self.wire.chance.choice(self.wire.urls).replace("http", "ws")
            with (
                suppress(OSError, WebSocketException),
                connect(
                    f"{url}/api/v1/tables/{self.table}/socket/{'?changes=1' * self.by_socket}",
                    additional_headers={"Authorization": f"Bearer {self.token}"},
                    proxy=None,
                    ssl=self.wire.tls,
                    open_timeout=RECONNECT_SECONDS,
                    close_timeout=0,
                ) as socket,
            ):
                self._listen(socket)
            self._socket = None
            for answer in self._awaited.values():
                answer.cancel()
            self._poll()
            time.sleep(POLL_SECONDS)

    def _listen(self, socket):
        heard_at, behind, last = time.time(), False, None
        while time.time() - heard_at < SILENCE_SECONDS and not self.wire.over.is_set():
            with suppress(TimeoutError):
                frame, heard_at = json.loads(socket.recv(POLL_SECONDS)), time.time()
                if frame["type"] == "version":
                    behind = self.view is None or frame["version"] > self.view["version"]
                elif frame["type"] == "answer":
                    if (answer := self._awaited.get(frame["id"])) and not answer.done():
                        answer.set_result(frame)
                else:
                    if last:  # A socket's first view comes from the database, not by Redis.
                        self.wire.count("pushed")
                        self.pushed_at = heard_at
                    last = frame.get("table") or apply_patch(deepcopy(last), frame["patch"])
                    self.take(last)
                    self._socket, behind = socket, False
            if behind:
                self._poll()

    def _poll(self):
        url = self.wire.chance.choice(self.wire.urls)
        answer = self.wire.once(url, self.token, "GET", f"tables/{self.table}/")
        if answer is not None and answer.is_success:
            self.wire.count("polled")
            self.take(answer.json())

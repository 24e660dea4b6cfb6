"""The WebSocket at /api/v1/tables/ID/socket/."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from django.conf import settings
from django.db import Error as DatabaseError
from rest_framework.exceptions import NotAuthenticated

from ledger.core import languages
from ledger.core.languages import say
from ledger.core.roles import PLAYERS
from ledger.web.drf import StrictJSON, Throttle
from ledger.web.operations import Operation, admit

from ..api import play
from ..engine import inputs
from ..engine.admission import may_watch
from ..engine.inputs import Input
from ..engine.view import Views
from ..players import moves, seats
from . import credentials
from .credentials import Credential
from .hub import Hub
from .viewers import EXTRAS, NOT_FOUND, TOO_MANY, TRY_LATER, Viewer

# By a frame's type: the route that it stands for, and its operation.
_ROUTES = {"move": ("moves", play.move), "cut": ("cut", play.cut)}
_PATH = re.compile(r"/api/v1/tables/([0-9]{1,15})/socket/")
# With this many requests unanswered, a socket is not read.
_AT_ONCE = 4
# In bytes: twice the longest move.
_LONGEST_FRAME = 4096


class SocketRequest(NamedTuple):
    """A move or a cut that arrives on a socket. It gets the same checks as over REST."""

    viewer: Viewer
    kind: str
    # Chosen by the client, and repeated in the answer.
    id: object
    frame: bytes

    @classmethod
    def read(cls, viewer: Viewer, frame: bytes) -> "SocketRequest | None":
        """Parse a frame. Return None for any other kind, such as a client's own ping."""
        if len(frame) > _LONGEST_FRAME:
            return None
        try:
            sent = json.loads(frame)
            kind, label = sent["type"], sent.get("id")
            known = kind in _ROUTES
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        plain = type(label) is int and abs(label) < 2**53
        plain |= type(label) is str and label.isprintable()
        return cls(viewer, kind, label if plain else None, frame) if known else None

    @property
    def operation(self) -> Operation:
        return _ROUTES[self.kind][1]

    @property
    def path(self) -> str:
        return f"/api/v1/tables/{self.viewer.table_id}/{_ROUTES[self.kind][0]}/"

    def as_input(self) -> Input:
        """Count the request against the rate limit, and validate its body."""
        viewer = self.viewer
        Throttle.count(viewer.user_id)
        body: dict[str, Any] = StrictJSON().parse(BytesIO(self.frame))
        del body["type"]
        body.pop("id", None)
        data = self.operation.validated(body)
        if self.kind == "cut":
            return seats.Cut(viewer.table_id, viewer.user_id, **data, language=viewer.language)
        return moves.Move(viewer.table_id, viewer.user_id, data, language=viewer.language)

    def apply_locked(self, given: Input) -> Views:
        """Check the caller and apply the input, for a request that its group did not commit."""
        player = credentials.holder(self.viewer.credential)
        if player is None:
            raise NotAuthenticated(say("Sign in, or send a token as `Authorization: Bearer`."))
        admit(player, PLAYERS, None)
        return inputs.apply_locked(given)


Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Coroutine[Any, Any, None]]
# Serves a request. Returns the views, or a refusal's `status` and `error`.
Serve = Callable[[SocketRequest], Awaitable[Views | dict[str, Any]]]


async def serve_socket(
    hub: Hub, serve: Serve, scope: dict[str, Any], receive: Receive, send: Send
) -> None:
    await receive()
    route = _PATH.fullmatch(scope["path"])
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    try:
        caller = await hub.when_quiet(_caller, headers, int(route[1])) if route else None
    except DatabaseError:  # A 403 would tell the client that its token is invalid.
        await send({"type": "websocket.accept"})
        await send({"type": "websocket.close", "code": TRY_LATER})
        return
    if not (route and caller):
        await send({"type": "websocket.close"})  # Before accepting, this is an HTTP 403.
        return
    await send({"type": "websocket.accept"})
    credential, admitted = caller
    if not admitted:
        await send({"type": "websocket.close", "code": NOT_FOUND})
        return
    if hub.per_user[credential.user_id] >= settings.CASINO_SOCKETS_PER_USER:
        reason = f"A user may have {settings.CASINO_SOCKETS_PER_USER} sockets."
        await send({"type": "websocket.close", "code": TOO_MANY, "reason": reason})
        return
    query = parse_qs(scope["query_string"].decode("latin-1"))
    named = query.get("language", [""])[0]
    language = languages.find(named) or languages.accepted(headers.get("accept-language"))
    viewer = Viewer(int(route[1]), credential, language.tag, query.keys() & EXTRAS)
    # Joined before the first view is read, so that no change can fall between the two.
    hub.join(viewer)
    tasks = hub.start(hub.send_view(viewer)), hub.start(_send_frames(viewer, send))
    try:
        await _take_requests(hub, serve, viewer, receive)
    finally:
        for task in tasks:
            task.cancel()
        hub.leave(viewer)


def _caller(headers: dict[str, str], table_id: int) -> tuple[Credential, bool] | None:
    """Return the caller's credential, and whether they may watch the table."""
    credential = credentials.identify(headers)
    return credential and (credential, may_watch(credential.user_id, table_id))


async def _take_requests(hub: Hub, serve: Serve, viewer: Viewer, receive: Receive) -> None:
    places = asyncio.Semaphore(_AT_ONCE)

    async def answer(request: SocketRequest) -> None:
        try:
            result = await serve(request)
        finally:
            places.release()
        if isinstance(result, Views):
            hub.answer(viewer, result)  # So that the answer never comes before its view.
            result = {"status": 200, "version": result.version}
        viewer.tell("answer", id=request.id, **result)

    while (message := await receive())["type"] != "websocket.disconnect":
        frame = message.get("bytes") or (message.get("text") or "").encode()
        if request := SocketRequest.read(viewer, frame):
            if request.kind == "move":  # A page cuts by itself, which must not renew the session.
                hub.note_move(viewer)
            await places.acquire()
            hub.start(answer(request))


async def _send_frames(viewer: Viewer, send: Send) -> None:
    with suppress(OSError, RuntimeError):  # The client has gone.
        while isinstance(frame := await viewer.waiting.get(), bytes):
            await send({"type": "websocket.send", "text": frame.decode()})
        await send({"type": "websocket.close", "code": frame})

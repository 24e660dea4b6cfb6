"""The WebSocket at /api/v1/tables/ID/socket/. It only sends; moves arrive over REST."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from django.conf import settings
from django.db import Error as DatabaseError

from ledger import languages
from ledger.refusals import Missing

from ..floor.table.admission import may_watch
from . import credentials
from .hub import NOT_FOUND, Hub, Viewer, message_for

Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Coroutine[Any, Any, None]]

_PATH = re.compile(r"/api/v1/tables/([0-9]{1,15})/socket/")
TOO_MANY, TRY_LATER = 4429, 1013


async def serve_socket(hub: Hub, scope: dict[str, Any], receive: Receive, send: Send) -> None:
    await receive()
    route = _PATH.fullmatch(scope["path"])
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    try:
        credential = await hub.ask_database(credentials.identify, headers) if route else None
        if route and credential:
            admitted = await hub.ask_database(may_watch, credential.user_id, int(route[1]))
    except DatabaseError:  # A 403 would tell the client that its token is no good.
        await send({"type": "websocket.accept"})
        await send({"type": "websocket.close", "code": TRY_LATER})
        return
    if not (route and credential):
        await send({"type": "websocket.close"})  # Before accepting, this is an HTTP 403.
        return
    await send({"type": "websocket.accept"})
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
    viewer = Viewer(int(route[1]), credential, language.code, chat=0 if "chat" in query else None)
    # Joined before the first view is read, so that no change can fall between the two.
    hub.join(viewer)
    sender = asyncio.create_task(_send_frames(hub, viewer, send))
    try:
        while (await receive())["type"] != "websocket.disconnect":
            pass
    finally:
        sender.cancel()
        hub.part(viewer)


async def _send_frames(hub: Hub, viewer: Viewer, send: Send) -> None:
    try:
        hub.deliver(await hub.ask_database(message_for, viewer.table_id, viewer.language))
    except Missing:
        viewer.give(NOT_FOUND)
    except DatabaseError:
        viewer.give(TRY_LATER)
    with suppress(OSError, RuntimeError):  # The client has gone.
        while isinstance(frame := await viewer.waiting.get(), str):
            await send({"type": "websocket.send", "text": frame})
        await send({"type": "websocket.close", "code": frame})

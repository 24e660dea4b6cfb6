"""Runs Django on long-lived threads behind the event loop.

Django's own ASGI handler starts a thread, and so a database connection, for each request. Bodies
are read and sent on the loop, so that a slow client occupies no thread.
"""

import asyncio
from contextlib import AbstractContextManager
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.db import close_old_connections, connection
from django.http import HttpResponseBase

from games.tables.live.sockets import Receive, Send
from ledger.core import languages
from ledger.operators.wallet import Unavailable
from ledger.web.operations import ForOperatorsLane

from .. import errors
from .heartbeat import Attempts
from .lanes import Busy, Full, Lanes, Route

Message = dict[str, Any]
UPLOAD_SECONDS = 120


class ThreadedDjango(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()
        self.lanes, self.attempts = Lanes(), Attempts()
        # A body is read before its sender is known, so only a few large ones are held at once.
        self._uploads = asyncio.Semaphore(8)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        body = bytearray()
        more = await _read(receive, body, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        if more and (most := settings.UPLOAD_LIMITS.get(scope["path"])):
            async with self._uploads:
                try:
                    more = await asyncio.wait_for(_read(receive, body, most), UPLOAD_SECONDS)
                except TimeoutError:
                    late = errors.bare(scope["path"], 408, "too_slow", "The file took too long.")
                    return await _send(late, send)
                if more is not None:
                    await self._serve(scope, send, body)
        elif more is not None:
            await self._serve(scope, send, body)

    async def _serve(self, scope: Message, send: Send, body: bytearray) -> None:
        path = scope["path"]
        route = Route.find(scope["method"], path)
        response: Any
        with self.attempts.watching(route) as attempt:
            shared = scope | {"shared_thread": True}
            try:
                with self.lanes.timing(route):
                    response = await self.lanes.run(route, lambda: self._respond(shared, body))
            except (Busy, Full) as why:
                self.lanes.overload.note(why)
                failure = errors.FULL if isinstance(why, Full) else errors.BUSY
                with _in_language_of(scope):
                    response = errors.bare(path, *failure)
                response["Content-Length"] = len(response.content)
            attempt.status = response.status_code
        if isinstance(response, ForOperatorsLane):
            response = await self._respond_for_operator(response.operator_id, scope, body)
        await _send(response, send)

    async def _respond_for_operator(
        self, operator_id: int, scope: Message, body: bytearray
    ) -> HttpResponseBase:
        def work() -> HttpResponseBase:
            try:
                return self._respond(scope, body)
            finally:
                connection.close()  # There are too many of these threads for each to keep one.

        try:
            return await self.lanes.of_operator(operator_id).run(work)
        except Busy as why:
            self.lanes.overload.note(why)
            with _in_language_of(scope):
                refusal = Unavailable()
            return errors.bare(scope["path"], refusal.status, refusal.code, refusal.message)

    def _respond(self, scope: Message, body: bytearray) -> HttpResponseBase:
        request_started.send(type(self), scope=scope)
        query = scope["query_string"].decode(errors="replace")
        try:
            request = ASGIRequest(scope | {"query_string": query}, BytesIO(body))
        except (ValueError, LookupError, TypeError):
            return errors.bare(scope["path"], *errors.BAD_MEDIA_TYPE)
        request.META["CONTENT_LENGTH"] = str(len(body))
        response = self.get_response(request)
        if response.streaming:
            close_old_connections()
        else:
            response.close()
        return response


async def _read(receive: Receive, body: bytearray, most: int) -> bool | None:
    """Read until the body ends or passes `most`, which the middleware answers with a 413. Return
    whether more is to come, or None if the client has gone."""
    more = True
    while more and len(body) <= most:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body += message.get("body", b"")
        more = message.get("more_body", False)
    return more


def _in_language_of(scope: Message) -> AbstractContextManager[None]:
    """Choose the language of a request that never reached Django, and so has no session."""
    headers = dict(scope["headers"])
    wanted = headers.get(b"x-language") or headers.get(b"accept-language", b"")
    return languages.speaking(languages.accepted(wanted.decode("latin-1")))


async def _send(response: Any, send: Send) -> None:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [
        (name.encode(), value.encode("latin-1")) for name, value in (*response.items(), *cookies)
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if not response.streaming:
        return await send({"type": "http.response.body", "body": response.content})
    # Only files are streamed, and reading one needs no database.
    response.block_size = 2**16
    blocks = iter(response)
    try:
        while block := await asyncio.to_thread(next, blocks, b""):
            await send({"type": "http.response.body", "body": block, "more_body": True})
        await send({"type": "http.response.body"})
    finally:
        await asyncio.to_thread(response.close)

"""Runs Django on a few lasting threads behind the event loop, with one hand-over a request.

Django's own ASGI handler starts a thread, and so a database connection, for each request.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.http import FileResponse, HttpResponseBase

from games.live.sockets import Receive, Send

Message = dict[str, Any]

# What table pages ask for by themselves after each round. Nobody is waiting for these.
_CAN_WAIT = ("/proof/", "/cut/", "/me/sitting/")
LONGEST_WAIT_SECONDS = 1


class ThreadedDjango(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()
        self.threads = ThreadPoolExecutor(settings.CASINO_THREADS, "django")
        self._busy, self._idle = 0, asyncio.Event()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        # Read here, so that a slow sender holds no thread. One that sends too much gets a 413.
        body, more = bytearray(), True
        while more and len(body) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
        loop = asyncio.get_running_loop()

        def send_now(message: Message) -> None:
            asyncio.run_coroutine_threadsafe(send(message), loop).result()

        if scope["path"].endswith(_CAN_WAIT):
            await self._give_way()
        self._busy += 1
        self._idle.clear()
        try:
            work = (self._respond, scope, body, send_now)
            messages = await loop.run_in_executor(self.threads, Context().run, *work)
        finally:
            self._busy -= 1
            if not self._busy:
                self._idle.set()
        for message in messages:
            await send(message)

    async def _give_way(self) -> None:
        """Wait for a moment when no other request is being served, so that moves go first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                while self._busy:
                    await self._idle.wait()

    def _respond(
        self, scope: Message, body: bytearray, send_now: Callable[[Message], None]
    ) -> list[Message]:
        """Gives what is left to send. A stream is sent from here, where its queries must run."""
        request_started.send(type(self), scope=scope)
        query = scope["query_string"].decode(errors="replace")
        request = ASGIRequest(scope | {"query_string": query}, BytesIO(body))
        request.META["CONTENT_LENGTH"] = str(len(body))
        response: Any = self.get_response(request)
        try:
            if not response.streaming:
                return [_head(response), {"type": "http.response.body", "body": response.content}]
            if isinstance(response, FileResponse):
                response.block_size = 2**16
            send_now(_head(response))
            for chunk in response:
                send_now({"type": "http.response.body", "body": chunk, "more_body": True})
            return [{"type": "http.response.body"}]
        finally:
            response.close()


def _head(response: HttpResponseBase) -> Message:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [
        (name.encode(), value.encode("latin-1")) for name, value in (*response.items(), *cookies)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}

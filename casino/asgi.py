"""The web application: sockets on the event loop, and Django on a few threads behind it."""

import asyncio
import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
_django: Any = get_wsgi_application()

from games.live.hub import Hub  # noqa: E402
from games.live.sockets import Receive, Send, serve_socket  # noqa: E402

from .checks import require_fit_database  # noqa: E402
from .heartbeat import Heartbeat  # noqa: E402

# Django's own ASGI handler starts a thread and a database connection for each request.
_http: Any = WSGIMiddleware(_django, workers=settings.CASINO_THREADS)
_hub = Hub()


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await _http(scope, receive, send)
    elif scope["type"] == "websocket":
        await serve_socket(_hub, scope, receive, send)
    else:
        await _lifespan(receive, send)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    try:
        await asyncio.to_thread(require_fit_database)
    except ImproperlyConfigured as error:
        await send({"type": "lifespan.startup.failed", "message": str(error)})
        return
    heartbeat = Heartbeat()
    heartbeat.start()
    async with _hub.running():
        await send({"type": "lifespan.startup.complete"})
        await receive()
        heartbeat.stopping.set()
    await send({"type": "lifespan.shutdown.complete"})

"""The web application: sockets on the event loop, and Django on a few threads behind it."""

import asyncio
import os
import signal
import threading
from functools import partial
from typing import Any

import django
from django.core.exceptions import ImproperlyConfigured

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
django.setup()

from games.tables.live.hub import Hub  # noqa: E402
from games.tables.live.sockets import Receive, Send, serve_socket  # noqa: E402

from .checks import require_fit_database  # noqa: E402
from .server import heartbeat, monitoring, serving  # noqa: E402
from .server.jobs import RepeatingJob, start_restore_watch  # noqa: E402
from .server.socket_requests import SocketRequests  # noqa: E402
from .server.threads import ThreadedDjango  # noqa: E402

_http = ThreadedDjango()
_hub = Hub(partial(_http.lanes.play.give_way, 0.025))
_serve = SocketRequests(_http.lanes, _http.attempts).serve


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await _http(scope, receive, send)
    elif scope["type"] == "websocket":
        await serve_socket(_hub, _serve, scope, receive, send)
    else:
        await _lifespan(receive, send)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    try:
        await asyncio.to_thread(require_fit_database)
    except ImproperlyConfigured as error:
        await send({"type": "lifespan.startup.failed", "message": str(error)})
        return
    await asyncio.to_thread(start_restore_watch)
    serving.limit_garbage_collection(lambda: _hub.departures)
    loop = asyncio.get_running_loop()
    jobs = heartbeat.start(
        _http.attempts, lambda: asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()
    )
    _stop_on_signal(jobs)
    monitoring.start_sharing_metrics()
    async with _hub.running():
        await send({"type": "lifespan.startup.complete"})
        await receive()
        _stop(jobs)
    await send({"type": "lifespan.shutdown.complete"})


def _stop(jobs: list[RepeatingJob]) -> None:
    for job in jobs:
        job.stopping.set()


def _stop_on_signal(jobs: list[RepeatingJob]) -> None:
    """Stop the jobs as soon as Uvicorn stops listening, not when its last request ends."""
    uvicorns = signal.getsignal(signal.SIGTERM)
    if callable(uvicorns) and threading.current_thread() is threading.main_thread():

        def handle(number: int, frame: Any) -> None:
            _stop(jobs)
            uvicorns(number, frame)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handle)

"""Starts the web server, and with it the worker and beat when all run in one process."""

import gc
import signal
import socket
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import uvicorn
from celery.beat import EmbeddedService
from django.conf import settings
from django.core.management import CommandError
from django.urls import get_resolver

from ..celery import EXPORT_THREADS, QUEUES, app
from ..config import environment as env
from . import jobs

APPLICATION = "casino.asgi:application"
FULL_COLLECTION_SECONDS, ENOUGH_CLOSED = 300, 100


def add_port(parser: ArgumentParser) -> None:
    default = env.number("PORT", 8000, most=65535)
    parser.add_argument("--port", type=int, default=default, help="default: $PORT, or 8000")


def uvicorn_options() -> dict[str, Any]:
    return {
        "lifespan": "on",
        # httptools drops the body of a request that offers an upgrade, as `curl --http2` does.
        "http": "h11",
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "proxy_headers": bool(settings.CASINO_TRUSTED_PROXIES),
        "forwarded_allow_ips": settings.CASINO_TRUSTED_PROXIES,
        # Longer than a proxy keeps an idle connection, so that it never reuses a closing one.
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": 5,
        "ws": "websockets-sansio",
        # Pings only find clients that have vanished. Version frames keep a socket from idling.
        "ws_ping_interval": 60,
        # A frame is read whole before it can be ignored, so a larger one closes the socket.
        "ws_max_size": 64 * 1024,
        # Compression would double a socket's memory.
        "ws_per_message_deflate": False,
    }


def serve_all_in_one(host: str, port: int, ready: Callable[[str], None]) -> None:
    """Run until Ctrl-C or SIGTERM. `ready` is called with the URL once the port is bound."""
    try:
        listener = socket.create_server((host, port), backlog=2048)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or "a port is from 0 to 65535"
        raise CommandError(f"Cannot listen on {host}:{port}: {cause}. Set PORT.") from None
    jobs.start_restore_watch()
    server = uvicorn.Server(uvicorn.Config(APPLICATION, **uvicorn_options()))
    # Uvicorn raises the stop signal again after it has shut down, and that must not kill us.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    # Only the thread pool works here: prefork runs nothing, and solo lets one task hold up all.
    threads = settings.CASINO_THREADS + EXPORT_THREADS
    worker: Any = app.WorkController(pool_cls="threads", concurrency=threads, queues=list(QUEUES))
    # This ignores `beat_scheduler`, and its default writes files into the working directory.
    beat: Any = EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler)
    threading.Thread(target=worker.start, name="worker", daemon=True).start()
    beat.start()
    ready(f"http://{host}:{listener.getsockname()[1]}/")
    try:
        server.run([listener])
    finally:
        beat.stop()
        worker.stop()


def limit_garbage_collection(sockets_closed: Callable[[], int] | None = None) -> None:
    """Keep the garbage collector's pauses short and rare. Call this once a server has started.

    A collection stops play while it visits every object of its generation. Tables and sockets are
    most of those. So the loaded code is exempt, and objects that survive one collection are visited
    again only every few minutes. Of these, only closed sockets leave much garbage, so a web process
    waits until some have closed, for up to an hour.
    """
    get_resolver().check()  # Loads every view.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 2**31 - 1)
    closed_before, collected_at = 0, time.monotonic()

    def collect() -> None:
        nonlocal closed_before, collected_at
        closed = sockets_closed() if sockets_closed else closed_before + ENOUGH_CLOSED
        if closed - closed_before >= ENOUGH_CLOSED or time.monotonic() - collected_at > 3600:
            closed_before, collected_at = closed, time.monotonic()
            gc.collect()

    jobs.RepeatingJob("collecting garbage", collect, FULL_COLLECTION_SECONDS).start()

import os
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from ledger.management.base import HouseCommand

from ...celery import CLOCKS, EXPORT_THREADS, EXPORTS, QUEUES, WALLETS, app
from ...server import monitoring, serving
from ..base import prepare_celery


class Command(HouseCommand):
    help = "Run a Celery worker: for the clocks, exports and seals, operators' wallets, or all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", nargs="?", choices=QUEUES)

    def handle(self, *args: Any, queue: str | None, **options: Any) -> None:
        prepare_celery()
        if queue == EXPORTS:
            _lower_priority()
        monitoring.start_sharing_metrics()
        serving.limit_garbage_collection()
        threads = {CLOCKS: settings.CASINO_THREADS, EXPORTS: EXPORT_THREADS, WALLETS: 2}
        concurrency = threads[queue] if queue else threads[CLOCKS] + threads[EXPORTS]
        app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={concurrency}",
                f"--queues={queue or ','.join(QUEUES)}",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )


def _lower_priority() -> None:
    """Lower this process's priority, so that play comes first on a shared machine."""
    with suppress(AttributeError, OSError):  # Not every system has these.
        os.nice(19)
        # Linux may share the processor between sessions first. Lower ours only if we lead it.
        if os.getsid(0) == os.getpid():
            Path("/proc/self/autogroup").write_text("19")

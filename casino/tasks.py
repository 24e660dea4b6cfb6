"""Celery tasks for backups. Each is safe to lose, delay or repeat."""

import threading

from celery import shared_task

from . import backups

# A backup that outlasts its interval must not take a second thread.
_backing_up = threading.Lock()


@shared_task(name="audit.back_up")
def back_up() -> None:
    if _backing_up.acquire(blocking=False):
        try:
            backups.take_if_due()
        finally:
            _backing_up.release()


@shared_task(name="backups.run_checks")
def run_checks() -> None:
    """Runs on the clocks queue, so that it also reports an export worker that is down."""
    backups.alert_if_old()

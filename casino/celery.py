"""The Celery app: on Redis when there is one, and otherwise in this process's memory."""

import os
import socket
import ssl
from typing import Any
from urllib.parse import quote

from celery import Celery, concurrency, signals
from celery.schedules import schedule
from django.conf import settings
from django.db import close_old_connections
from kombu import Connection

from ledger.core import clock

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

QUEUES = CLOCKS, EXPORTS, WALLETS = "clocks", "exports", "wallets"
# An export, the collusion search, a backup and a recheck can each occupy one thread for a long
# time. The fifth thread is left for sealing.
EXPORT_THREADS = 5


def _every(seconds: int, task: str, **options: str) -> dict[str, Any]:
    # If beat used the machine's clock, setting that clock back would stall it.
    interval = schedule(seconds, nowfun=clock.now)
    # A task that has waited too long is dropped (see `server.backlog`), since another follows.
    expiry = {"expires": max(seconds, 3)}
    return {"task": task, "schedule": interval, "options": expiry | options}


class _QuickRetryConnection(Connection):
    """Retries Redis every second. Celery has no setting for this, and by default backs off for up
    to 30 seconds, during which tables would wait."""

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        each_second: dict[str, Any] = {"interval_start": 1, "interval_step": 1, "interval_max": 1}
        return super().ensure_connection(*args, **each_second | options)


_KEEPALIVE = {"TCP_KEEPIDLE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 5000}
_REDIS_OPTIONS = {
    # Publishing has no time-out of its own, and a request must not wait on Redis.
    "socket_timeout": 2,
    "socket_connect_timeout": 0.5,
    "max_retries": 0,
    # Otherwise a worker takes up to 50 seconds to notice that Redis has vanished.
    "health_check_interval": 3,
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, name): value for name, value in _KEEPALIVE.items() if hasattr(socket, name)
    },
    # Otherwise a killed worker's wake-ups come back an hour later. The sweep replaces them.
    "ack_emulation": False,
}

_CHECKED_TLS = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def _broker() -> dict[str, Any]:
    if not settings.REDIS_URL:
        return {"url": "memory://localhost/", "transport_options": {"polling_interval": 0.05}}
    if not (found := settings.REDIS_SENTINELS):
        # By default, Celery accepts any certificate.
        tls = settings.REDIS_URL.startswith("rediss:") and _CHECKED_TLS
        return {"url": settings.REDIS_URL, "transport_options": _REDIS_OPTIONS, "use_ssl": tls}
    user = ":".join(quote(found.master[part] or "", safe="") for part in ("username", "password"))
    urls = (
        f"sentinel://{user}@{f'[{host}]' if ':' in host else host}:{port}/{found.master['db']}"
        for host, port in found.addresses
    )
    options = {"master_name": found.master_name, "sentinel_kwargs": found.sentinel}
    return {
        "url": ";".join(urls),
        "transport_options": _REDIS_OPTIONS | options,
        "use_ssl": found.tls,
    }


app = Celery("casino", task_cls="casino.server.jobs:RestoreAwareTask", set_as_current=True)
app.set_default()
app.conf.update(
    **{f"broker_{name}": value for name, value in _broker().items()},
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_publish_retry=False,
    task_ignore_result=True,
    task_default_queue=CLOCKS,
    task_routes={"audit.*": {"queue": EXPORTS}, "wallets.*": {"queue": WALLETS}},
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_timer_precision=0.05,
    # Wake-ups wait in the worker for their time, and must not use up its share of messages.
    worker_prefetch_multiplier=0,
    beat_scheduler="casino.server.backlog:Scheduler",
    beat_schedule={
        "sweep": _every(1, "games.sweep"),
        "table checks": _every(10, "games.run_checks"),
        "wallets": _every(1, "wallets.sweep"),
        "old wallet calls": _every(10, "wallets.run_checks"),
        # This copy raises the alert when no wallet worker runs. It also re-encrypts the data key,
        # which an installation with no operators needs too.
        "old wallet calls, without a wallet worker": _every(10, "wallets.run_checks", queue=CLOCKS),
        "exports": _every(10, "audit.build_exports"),
        "collusion": _every(5, "audit.find_collusion"),
        # Does its work once a gaming day, and catches up after any downtime.
        "close the day": _every(60, "audit.close_day"),
        # These do nothing without CASINO_BACKUP_DIR.
        "backup": _every(60, "audit.back_up"),
        "old backup": _every(60, "backups.run_checks"),
        "clear expired rows": _every(600, "audit.clear_expired"),
    },
    # Without this, Celery opens a new database connection for every task.
    CELERY_DB_REUSE_MAX=10_000,
)
amqp: Any = app.amqp
amqp.Connection = _QuickRetryConnection
app.autodiscover_tasks(["casino", "games", "games.demo", "ledger"])
if not settings.CASINO_PRODUCTION:  # Production refuses a demo's database.
    app.conf.beat_schedule["practice players"] = _every(1, "games.attend_all")


@signals.worker_init.connect
def _use_the_bounded_pool(sender: Any, **_: Any) -> None:
    """Replaces Celery's thread pool, however the worker was started."""
    if concurrency.get_implementation(sender.pool_cls) is concurrency.get_implementation("threads"):
        sender.pool_cls = "casino.server.backlog:Pool"


@signals.task_prerun.connect
def _check_connection(**_: Any) -> None:
    close_old_connections()


@signals.setup_logging.connect
def _keep_djangos_logging(**_: Any) -> None:
    """While this signal has a receiver, Celery leaves logging alone."""

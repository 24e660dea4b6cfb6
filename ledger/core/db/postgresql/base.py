"""The backend's connection and wrapper. `CASINO_DATABASE_DIRECT` says that there is no pooler."""

import re
import time
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base
from psycopg.errors import Diagnostic

from ... import clock

_OPTION = re.compile(r"(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")
_POOLER_ADVICE = (
    "Give PgBouncer `ignore_startup_parameters = options`, and a `connect_query` that sets them,"
    " as in deploy/cluster/app/pgbouncer.ini"
)


class Connection(psycopg.Connection[Any]):
    """Raises an error when a commit's wait for the synchronous replica is cancelled.

    PostgreSQL only warns of that, and reports success, although a failover could undo the commit.
    """

    _wait_cancelled = False

    def on_notice(self, notice: Diagnostic) -> None:
        if notice.source_function == "SyncRepWaitForLSN":
            self._wait_cancelled = True

    def wait(self, *args: Any, **options: Any) -> Any:
        result = super().wait(*args, **options)
        if self._wait_cancelled:
            self.close()
            raise psycopg.OperationalError("The commit may not have reached the replica")
        return result


class DatabaseWrapper(base.DatabaseWrapper):
    # Whether a commit may have to wait for a synchronous replica.
    replicated = False
    # False inside `ledger.management.base.no_idle_limit`.
    idle_limit = True

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        try:
            opened = Connection.connect(**conn_params)
        except psycopg.OperationalError as error:
            if "unsupported startup parameter" not in str(error):
                raise
            cause = f"A pooler refuses the house's settings. {_POOLER_ADVICE}"
            raise psycopg.OperationalError(cause) from error
        try:
            opened.add_notice_handler(opened.on_notice)
            _synchronize_clock(opened)
            if settings.CASINO_DATABASE_DIRECT:
                self.replicated = any(
                    opened.execute("SHOW synchronous_standby_names").fetchall()[0]
                )
            else:
                self.replicated = True  # A pooled connection can outlive a failover.
                _require_options(opened, conn_params.get("options", ""))
            opened.rollback()
        except BaseException:
            opened.close()
            raise
        opened.isolation_level = self.settings_dict["OPTIONS"].get("isolation_level")
        self.isolation_level = opened.isolation_level or psycopg.IsolationLevel.READ_COMMITTED
        return opened

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django turns autocommit off to begin a transaction."""
        with self.wrap_database_errors:
            self.connection.autocommit = autocommit
            if not (autocommit or self.idle_limit):
                # A plain SET would stay on a pooler's connection, and reach its other clients.
                self.connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")

    def is_usable(self) -> bool:
        """Django calls this before each request or task, so it also keeps our clock in step."""
        if self.connection is None:
            return False
        try:
            _synchronize_clock(self.connection)
        except psycopg.Error:
            return False
        return True

    def chunked_cursor(self) -> Any:
        """Behind a pooler, a server-side cursor lasts only as long as its transaction."""
        if self.in_atomic_block or settings.CASINO_DATABASE_DIRECT:
            return super().chunked_cursor()
        return self.cursor()


def _synchronize_clock(opened: Connection) -> None:
    asked_at = time.monotonic()
    ((now,),) = opened.execute("SELECT extract(epoch FROM clock_timestamp())")
    clock.synchronize(float(now), asked_at)


def _require_options(opened: Connection, options: str) -> None:
    """Verify that the connection's `options` are in force, because a pooler drops them."""
    wanted = {
        name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value)
        for name, value in _OPTION.findall(options)
    }
    # Setting each one for this transaction returns the wanted value in the server's own units.
    found = opened.execute(
        "SELECT name, current_setting(name, true), set_config(name, value, true)"
        " FROM unnest(%s::text[], %s::text[]) AS wanted (name, value)",
        [list(wanted), list(wanted.values())],
    )
    if lost := [f"{name}={asked}" for name, actual, asked in found if actual != asked]:
        raise psycopg.OperationalError(
            f"A pooler has dropped the house's settings ({', '.join(lost)}). {_POOLER_ADVICE}"
        )

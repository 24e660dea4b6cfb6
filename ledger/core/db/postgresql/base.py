import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base

from ... import clock
from .link import POOLER_ADVICE, Link


class DatabaseWrapper(base.DatabaseWrapper):
    # As its latest connection found.
    replicated = False
    # Off inside `ledger.core.db.idle.no_idle_limit`.
    idle_limit = True

    def get_new_connection(self, conn_params: dict[str, Any]) -> Link:
        try:
            link = Link.connect(**conn_params)
        except psycopg.OperationalError as error:
            if "unsupported startup parameter" not in str(error):
                raise
            cause = f"A pooler refuses the house's settings. {POOLER_ADVICE}"
            raise psycopg.OperationalError(cause) from error
        try:
            link.look_around(conn_params.get("options", ""))
        except BaseException:
            link.close()
            raise
        link.isolation_level = self.settings_dict["OPTIONS"].get("isolation_level")
        self.isolation_level = link.isolation_level or psycopg.IsolationLevel.READ_COMMITTED
        self.replicated = link.replicated
        return link

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django turns autocommit off to begin a transaction."""
        with self.wrap_database_errors:
            self.connection.autocommit = autocommit
            if not (autocommit or self.idle_limit):
                # A plain SET would stay on a pooler's connection, and reach its other clients.
                self.connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")

    def is_usable(self) -> bool:
        """Django asks before each request or task, which is often enough to keep the time by."""
        if self.connection is None:
            return False
        asked_at = time.monotonic()
        try:
            found = self.connection.execute("SELECT extract(epoch FROM clock_timestamp())")
        except psycopg.Error:
            return False
        clock.synchronize(float(found.fetchone()[0]), asked_at)
        return True

    def chunked_cursor(self) -> Any:
        """Behind a pooler, a cursor on the server lasts only as long as its transaction."""
        if not self.in_atomic_block:
            plain = self.cursor()
            if self.connection.pooled:
                return plain
            plain.close()
        return super().chunked_cursor()

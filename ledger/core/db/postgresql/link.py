"""One connection to PostgreSQL, and what it learns of the server as it opens."""

import re
import time
from typing import Any

import psycopg
from psycopg.errors import Diagnostic

from ... import clock

_ASKED_FOR = re.compile(r"(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")
POOLER_ADVICE = (
    "Give PgBouncer `ignore_startup_parameters = options`, and a `connect_query` that sets them,"
    " as in deploy/cluster/app/pgbouncer.ini"
)


class Link(psycopg.Connection[Any]):
    # Its transactions may each run on another of the server's connections.
    pooled = False
    # Its commits may have to wait for a replica.
    replicated = False
    _wait_was_cut = False

    def look_around(self, options: str) -> None:
        """`options` are those that it was opened with, which a pooler drops."""
        self.add_notice_handler(self._notice)
        asked_at = time.monotonic()
        now, pid, replicas = self.execute(
            "SELECT extract(epoch FROM clock_timestamp()), pg_backend_pid(),"
            " current_setting('synchronous_standby_names')"
        ).fetchall()[0]
        clock.synchronize(float(now), asked_at)
        # A pooler greets its clients with a process id of its own making.
        self.pooled = pid != self.info.backend_pid
        # A pooled connection outlasts the server that it first reached.
        self.replicated = bool(replicas) or self.pooled
        if self.pooled and (lost := self._not_in_force(options)):
            raise psycopg.OperationalError(
                f"A pooler has dropped the house's settings ({', '.join(lost)}). {POOLER_ADVICE}"
            )
        self.rollback()

    def _not_in_force(self, options: str) -> list[str]:
        wanted = {
            name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value)
            for name, value in _ASKED_FOR.findall(options)
        }
        # Setting each, for this transaction, gives it in the server's own spelling.
        found = self.execute(
            "SELECT name, current_setting(name, true), set_config(name, value, true)"
            " FROM unnest(%s::text[], %s::text[]) AS wanted (name, value)",
            [list(wanted), list(wanted.values())],
        )
        return [f"{name}={asked}" for name, actual, asked in found if actual != asked]

    def _notice(self, notice: Diagnostic) -> None:
        if notice.source_function == "SyncRepWaitForLSN":
            self._wait_was_cut = True

    def wait(self, *args: Any, **options: Any) -> Any:
        """If a commit's wait for the replica is cancelled, PostgreSQL only warns, and reports
        success. A failover could still undo that commit, so here it fails like a lost line."""
        result = super().wait(*args, **options)
        if self._wait_was_cut:
            self.close()
            raise psycopg.OperationalError("The commit may not have reached the replica")
        return result

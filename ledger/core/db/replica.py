"""Waits for the synchronous replica, and reports on replication.

If a commit's wait for the replica is interrupted, its rows can be read although a failover would
undo them. A transaction that writes or locks a row waits for every earlier commit. Code that has
only read must call `wait_for_it` before it tells anyone outside that something is done.
"""

from django.db import connection

from . import sql


def wait_for_it() -> None:
    """Return once the synchronous replica, if any, has every commit that is visible here."""
    if getattr(connection, "replicated", False):
        # This is the smallest write that can be committed. It touches no table.
        sql.run("SELECT pg_logical_emit_message(true, 'feltbook', '')", [], prepare=False)


def streaming() -> int:
    """Count the replicas that have caught up. Without `pg_monitor`, count all that connect."""
    if connection.vendor != "postgresql":
        return 0
    query = "SELECT 1 FROM pg_stat_replication WHERE state = 'streaming' OR state IS NULL"
    return len(sql.run(query, [], prepare=False))


def is_awaited() -> bool:
    """Return whether commits wait for a replica."""
    query = (
        "SELECT 1 WHERE current_setting('synchronous_standby_names') <> ''"
        " AND current_setting('synchronous_commit') IN ('on', 'remote_apply')"
    )
    return connection.vendor == "postgresql" and bool(sql.run(query, [], prepare=False))

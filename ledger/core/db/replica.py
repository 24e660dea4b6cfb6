"""A commit whose wait for the replica was cut can be read, although a failover would undo it.

A transaction that writes or locks a row waits for all that came before it. Whoever has only read
must wait here before telling the world outside that a thing is done.
"""

from django.db import connection


def wait_for_it() -> None:
    """Return once the synchronous replica, if there is one, has all that can be read here."""
    if getattr(connection, "replicated", False):
        with connection.cursor() as cursor:
            # The least that can be committed. It touches no table.
            cursor.execute("SELECT pg_logical_emit_message(true, 'feltbook', '')")


def streaming() -> int:
    """How many replicas have caught up. A role without `pg_monitor` sees only who is connected."""
    if connection.vendor != "postgresql":
        return 0
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming' OR state IS NULL"
        )
        return int(cursor.fetchone()[0])


def is_awaited() -> bool:
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('synchronous_standby_names') <> ''"
            " AND current_setting('synchronous_commit') IN ('on', 'remote_apply')"
        )
        return bool(cursor.fetchone()[0])

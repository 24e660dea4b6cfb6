"""Watches the continuous archiving that the Compose and cluster deployments set up.

PostgreSQL's setting `feltbook.backup_interval` says that they did. deploy/backups/feltbook-backups
takes the base backups, and reports on them in the comment on the `postgres` database.
"""

from datetime import timedelta
from typing import NamedTuple

from django.db import connection

from ..controls import oversight

# The rules in deploy/monitoring/alerts.yml use the same limits.
LONGEST_WAIT = timedelta(minutes=1)
BACKUP_GRACE = timedelta(hours=2)

_STATUS = """
SELECT
  (SELECT now() - coalesce(min(modification), now()) FROM pg_ls_archive_statusdir()
   WHERE name LIKE '%.ready'),
  now() - coalesce(
    to_timestamp((report->>'last_backup')::float)
      + current_setting('feltbook.backup_interval')::interval,
    pg_postmaster_start_time()),
  coalesce((report->>'failed')::boolean, false)
FROM pg_database, shobj_description(oid, 'pg_database') AS comment,
  CAST(CASE WHEN comment LIKE '{%' THEN comment END AS json) AS report
WHERE datname = 'postgres'
"""


class Status(NamedTuple):
    # How long the oldest finished WAL segment has been waiting to be archived.
    wait: timedelta
    # How long ago the next base backup fell due. The first is due when PostgreSQL starts.
    backup_overdue: timedelta
    backup_failed: bool


def status() -> Status | None:
    """None unless the database is set up to be archived."""
    if connection.vendor != "postgresql":
        return None
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('feltbook.backup_interval', true)")
        if not cursor.fetchone()[0]:
            return None
        cursor.execute(_STATUS)
        wait, overdue, failed = cursor.fetchone()
    return Status(wait, max(overdue, timedelta()), failed)


def raise_alerts() -> None:
    """Raise an alert for each problem, and withdraw it when the problem has gone."""
    if not (found := status()):
        return
    for subject, wrong, message in (
        (
            "wal",
            found.wait > LONGEST_WAIT,
            "The database's changes are not reaching the backup repository. A restore would lose"
            " them, and they are filling the database's disk. PostgreSQL's log has the cause.",
        ),
        (
            "backup",
            found.backup_failed or found.backup_overdue > BACKUP_GRACE,
            "The database's base backup has failed or is overdue. Check that the backup service is"
            " running, and read its log.",
        ),
    ):
        if wrong:
            oversight.alert("archive", subject, message)
        else:
            oversight.withdraw_alert("archive", subject, "It is working again.")

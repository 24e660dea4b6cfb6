"""The run ends by destroying every database machine, and restoring as docs/cluster.md says."""

import time

from ...support import servers

# A restore may lose this much.
LOST_SECONDS = 60
_ROWS = "SELECT (SELECT count(*) FROM games_step), array_agg(hash ORDER BY id) FROM ledger_entry"


def breaches(cluster):
    before = cluster.sql(_ROWS)
    time.sleep(LOST_SECONDS)
    shown = cluster.ask_web("web1", "metrics").text.splitlines()
    for line in (
        "feltbook_backup_failed 0.0",
        "feltbook_backup_overdue_seconds 0.0",
        'feltbook_replicas{store="database"} 2.0',
        'feltbook_replicas{store="redis"} 2.0',
    ):
        if line not in shown:
            yield f"the metrics lack {line}"
    began = time.time()
    cluster.rebuild_databases()
    print(f"Restored from the backups, with both replicas, in {time.time() - began:.0f} s.")
    if cluster.sql(_ROWS) != before:
        yield "the restored database lacks steps or entries"
    if (verified := servers.casino("verify_ledger", env=cluster.env)).returncode:
        yield f"the restored books do not verify: {verified.stderr}"

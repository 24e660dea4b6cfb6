"""/healthz, for load balancers and monitors."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from games import redis_clients
from games.tables.engine import clocks, outages
from ledger.core import clock
from ledger.restores import detection
from ledger.web.access import public

LATE = timedelta(seconds=10)


@public
def healthz(request: HttpRequest) -> JsonResponse:
    """200 when all is well. With `?only=database`, 200 whenever this process can take moves."""
    report: dict[str, Any] = {"database": "ok", "redis": "unused", "most_overdue": None}
    on_time, swept, restored = True, None, False
    try:
        restored = detection.blocks_work()
        swept = outages.last_sweep()
        if overdue := clocks.most_overdue(clock.now()):
            table_id, late = overdue
            report["most_overdue"] = {"table": table_id, "seconds": round(late.total_seconds(), 3)}
            on_time = late < LATE
    except DatabaseError:
        report["database"] = "down"
    well = report["database"] == "ok"
    if request.GET.get("only") == "database":
        return JsonResponse({"ok": well, "database": report["database"]}, status=_status(well))
    since = clock.now() - swept if swept else None
    report["seconds_since_sweep"] = None if since is None else round(since.total_seconds(), 3)
    if settings.REDIS_URL:
        # Web processes also wake tables, so punctual tables do not prove that the workers run.
        on_time = on_time and since is not None and since < outages.SWEEP_MISSED
        try:
            redis_clients.shared().ping()
            report["redis"] = "ok"
        except RedisError:
            report["redis"] = "down"
    report["restored"] = restored
    well = well and on_time and report["redis"] != "down" and not restored
    return JsonResponse({"ok": well, **report}, status=_status(well))


def _status(well: bool) -> int:
    return 200 if well else 503

"""Serves the moves and cuts that arrive on sockets, with the same reporting and errors as HTTP."""

import logging
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.db import close_old_connections

from games import metrics
from games.tables.engine.view import Views
from games.tables.live.groups import Groups
from games.tables.live.sockets import SocketRequest
from ledger.core import languages
from ledger.core.languages import say
from ledger.web.access import Work

from .. import errors
from .heartbeat import Attempts
from .lanes import Busy, Lanes, Route

logger = logging.getLogger(__name__)


class SocketRequests:
    def __init__(self, lanes: Lanes, attempts: Attempts) -> None:
        self._lanes, self._attempts = lanes, attempts
        self._groups = Groups(lanes.play.occupied)

    async def serve(self, request: SocketRequest) -> Views | dict[str, Any]:
        """Return the new views, or a refusal's `status` and `error`."""
        started, table_id = time.perf_counter(), request.viewer.table_id
        route = Route(request.operation.work or Work.PLAY, table_id, writes=True)
        result: Views | dict[str, Any]
        with self._attempts.watching(route) as attempt:
            try:
                result, attempt.status = await self._apply(request, route), 200
            except Exception as error:
                with _in_language_of(request):
                    result = self._refusal(error)
                attempt.status = result["status"]
        took = round(1000 * (time.perf_counter() - started), 1)
        about = {"status": attempt.status, "ms": took, "table": table_id}
        logger.info("SOCKET %s", request.path, extra=about)
        return result

    async def _apply(self, request: SocketRequest, route: Route) -> Views:
        with _in_language_of(request):
            given = request.as_input()

        def under_the_lock() -> Views:
            close_old_connections()
            with _in_language_of(request):
                return request.apply_locked(given)

        timing = metrics.timing_a_move() if route.work is Work.MOVE else nullcontext()
        with timing, self._lanes.timing(route):
            views = await self._groups.apply(request.viewer.credential, given)
            return views or await self._lanes.run(route, under_the_lock)

    def _refusal(self, error: Exception) -> dict[str, Any]:
        if isinstance(error, Busy):
            self._lanes.overload.note(error)
            status, code, message = errors.BUSY
        elif isinstance(error, errors.DATABASE_ERRORS):
            status, code, message = errors.report_database_error(error)
        elif refused := errors.api_error(error, {}):
            return {"status": refused.status_code, **refused.data}
        else:
            logger.exception("a request on a socket failed")
            status, code, message = errors.SERVER_ERROR
        return {"status": status, "error": {"code": code, "message": say(message)}}


def _in_language_of(request: SocketRequest) -> AbstractContextManager[None]:
    language = languages.find(request.viewer.language) or languages.ENGLISH
    return nullcontext() if language is languages.ENGLISH else languages.speaking(language)

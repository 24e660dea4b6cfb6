"""Serves a move or a cut from a socket, with the same queue, reporting and errors as over HTTP."""

import logging
import time
from typing import Any

from django.db import close_old_connections

from games.tables.engine.pushes import Push
from games.tables.live.sockets import SocketRequest
from ledger.core import languages
from ledger.core.languages import say

from .. import errors
from .heartbeat import Attempts
from .lanes import Lanes
from .overload import Busy

logger = logging.getLogger(__name__)


async def serve(lanes: Lanes, attempts: Attempts, request: SocketRequest) -> Push | dict[str, Any]:
    started, path = time.perf_counter(), request.path
    language = languages.find(request.viewer.language) or languages.ENGLISH

    def work() -> Push | dict[str, Any]:
        close_old_connections()
        if language is languages.ENGLISH:
            return _result(request)
        with languages.speaking(language):
            return _result(request)

    with attempts.watching("POST", path) as attempt:
        try:
            result = await lanes.run("POST", path, work)
        except Busy as why:
            lanes.overload.note(why)
            with languages.speaking(language):
                result = _refusal(*errors.BUSY)
        attempt.status = 200 if isinstance(result, Push) else result["status"]
    took = round(1000 * (time.perf_counter() - started), 1)
    about = {"status": attempt.status, "ms": took, "table": request.viewer.table_id}
    logger.info("SOCKET %s", path, extra=about)
    return result


def _result(request: SocketRequest) -> Push | dict[str, Any]:
    try:
        return request.carry_out()
    except errors.DATABASE_ERRORS as error:
        return _refusal(*errors.report_database_error(error))
    except Exception as error:
        if refused := errors.api_error(error, {}):
            return {"status": refused.status_code, **refused.data}
        logger.exception("a request on a socket failed")
        return _refusal(*errors.SERVER_ERROR)


def _refusal(status: int, code: str, message: str) -> dict[str, Any]:
    return {"status": status, "error": {"code": code, "message": say(message)}}

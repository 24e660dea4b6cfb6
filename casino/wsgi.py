"""For `runserver` and other WSGI servers. They have no sockets, so pages poll."""

import os
from contextlib import suppress
from typing import Any

import django
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.wsgi import WSGIHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
django.setup(set_prefix=False)

from . import errors  # noqa: E402
from .checks import require_fit_database  # noqa: E402
from .server import heartbeat, jobs, monitoring  # noqa: E402
from .server.lanes import Route  # noqa: E402

_attempts = heartbeat.Attempts()


class _Handler(WSGIHandler):
    def __call__(self, environ: Any, start_response: Any) -> Any:
        try:
            return super().__call__(environ, start_response)
        except (ValueError, LookupError, TypeError):  # Django answers any later error itself.
            refusal = errors.bare(environ["PATH_INFO"], *errors.BAD_MEDIA_TYPE)
            start_response("400 Bad Request", list(refusal.items()))
            return refusal

    def get_response(self, request: Any) -> Any:
        with suppress(RequestDataTooBig, OSError, ValueError):  # The middleware refuses these.
            _ = request.body  # Read it first, or a slow sender could delay a time-out.
        with _attempts.watching(Route.find(request.method, request.path)) as attempt:
            response = super().get_response(request)
            attempt.status = response.status_code
        return response


application = _Handler()
require_fit_database()
jobs.start_restore_watch()
heartbeat.start(_attempts)
monitoring.start_sharing_metrics()

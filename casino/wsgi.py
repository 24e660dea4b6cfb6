"""For `runserver` and other WSGI servers. They have no sockets, so pages poll."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
application = get_wsgi_application()

from . import heartbeat, metrics  # noqa: E402
from .checks import require_fit_database  # noqa: E402

require_fit_database()
heartbeat.start()
metrics.start_sharing()

"""The real settings, kept away from whatever house the environment names."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("CASINO_") or name in ("DATABASE_URL", "REDIS_URL", "PORT"):
        del os.environ[name]
os.environ["CASINO_DATA_DIR"] = tempfile.mkdtemp(prefix="feltbook-tests-")
os.environ["CASINO_SECRET_KEY"] = "only for tests " * 4
os.environ["CASINO_SIGNING_KEY"] = "5e" * 32
os.environ["CASINO_DATABASE_DIRECT"] = "1"
os.environ["CASINO_REQUESTS_PER_SECOND"] = "5000"
# Playwright keeps an event loop on the thread that also uses the ORM.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, os.environ["CASINO_DATA_DIR"], ignore_errors=True)

from casino.settings import *  # noqa: E402, F403

# Otherwise each new test client would first list every static file.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["tests.support.hashing.QuickArgon2"]

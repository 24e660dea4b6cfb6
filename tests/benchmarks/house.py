"""A throwaway house on loopback, set up as in production, with every commit reaching the disk."""

import secrets
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings as django_settings
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection, connections

from casino.config.services import database
from tests.support import cast, servers
from tests.support.servers import MANAGE, Process

from .meter import WEBS

# A stock server, but for the two sizes that any deployment sets.
POSTGRES = ("shared_buffers=512MB", "max_wal_size=4GB", "fsync=on", "synchronous_commit=on")


class House:
    def __init__(self, postgres, folder):
        self.postgres, self.folder = postgres, folder
        self.keys = {
            "CASINO_SECRET_KEY": django_settings.SECRET_KEY,
            "CASINO_SIGNING_KEY": secrets.token_hex(32),
        }

    def open_books(self, name):
        """Make a database with the tests' cast in it, and use it."""
        self.postgres.create(name)
        self.use(name)
        call_command("migrate", verbosity=0)
        cast.hire()

    def use(self, name):
        """Point this process, and those that it starts from now on, at that database."""
        self.url = self.postgres.url(name)
        connection.close()
        connections.settings["default"].update(database(self.url, self.folder))
        connections["default"] = connections.create_connection("default")
        ContentType.objects.clear_cache()

    def environment(self, **more):
        return servers.environment(
            self.folder, DATABASE_URL=self.url, CASINO_DATABASE_DIRECT=1, **self.keys, **more
        )

    @contextmanager
    def serving(self, **settings):
        """Gives the processes by name. They are those of `deploy/compose.yaml`, less the proxy."""
        with ExitStack() as stack:
            redis = stack.enter_context(servers.Redis(self.folder))
            env = self.environment(
                CASINO_ENV="production",
                CASINO_HOSTS="127.0.0.1",
                CASINO_TRUSTED_PROXIES="127.0.0.1",
                REDIS_URL=redis.url,
                **settings,
            )

            def process(*words):
                log = self.folder / f"{words[-1]}.log"
                return Process([*MANAGE, *words], log, env=env, cwd=self.folder)

            ours = {
                "clocks": process("worker", "clocks"),
                "exports": process("worker", "exports"),
                "beat": process("beat"),
                **{name: servers.Web(env, self.folder / f"{name}.log") for name in WEBS},
            }
            for each in ours.values():
                stack.enter_context(each)
            yield ours | {"postgres": self.postgres, "redis": redis}

    def verify(self):
        done = servers.casino("verify_ledger", env=self.environment())
        return {"sound": done.returncode == 0, "said": (done.stdout + done.stderr).strip()}


@contextmanager
def throwaway_house():
    with (
        servers.Postgres(durable=True, settings=POSTGRES) as postgres,
        tempfile.TemporaryDirectory(prefix="feltbook-bench-") as folder,
    ):
        house = House(postgres, Path(folder))
        house.open_books("house")
        try:
            yield house
        finally:
            connection.close()

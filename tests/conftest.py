"""Each test gets a database of its own, copied from a template, so that commits, locks and
triggers are the real ones."""

import gc
import os
import shutil
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from math import inf
from pathlib import Path
from random import Random
from types import SimpleNamespace

import axes.attempts  # noqa: F401  It keeps `timezone.now` as it finds it, so it precedes `clock`.
import pytest
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.utils import timezone

from casino.config import services
from games.cards import decks
from games.models import Heartbeat, Table
from games.tables.engine import inputs, locking, memory, outages
from ledger.branding import brands
from ledger.core import money
from ledger.operators import wallet
from ledger.restores import detection
from ledger.users import sessions

from .support import caching, cast, servers
from .support.time import set_time

_numbers = count()
# With everything loaded, collecting garbage at the usual pace slows the tests.
gc.set_threshold(50_000)

_INTEGRATION_FOLDERS = {servers.ROOT / "tests/deploy", servers.ROOT / "tests/journeys"}
_INTEGRATION_FIXTURES = {"chromium", "house_env", "installed", "postgres_server", "redis_server"}
# Elsewhere, a test that uses `either_database` leaves PostgreSQL to the slow suite, unless it
# chooses its own parameters.
_ABOUT_STORAGE = {
    servers.ROOT / "tests" / folder
    for folder in ("deploy", "games/tables/engine", "ledger/books", "ledger/core")
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that start a server or a browser, before `-m` selects by the marks."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if (
            _INTEGRATION_FOLDERS.intersection(item.path.parents)
            or _INTEGRATION_FIXTURES.intersection(item.fixturenames)
            or "postgres" in parameters.values()
        ):
            item.add_marker(pytest.mark.integration)
        if (
            parameters.get("either_database") == "postgres"
            and _ABOUT_STORAGE.isdisjoint(item.path.parents)
            and all(mark.args[0] != "either_database" for mark in item.iter_markers("parametrize"))
        ):
            item.add_marker(pytest.mark.slow)


def need(program, present):
    """Skip where a program is not installed. In CI, where all must be, that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip)(
            f"{program} is not installed"
        )


@contextmanager
def connected_to(url, blocker):
    def switch(described):
        connections.close_all()
        connections.settings["default"] = described
        connections["default"] = connections.create_connection("default")
        ContentType.objects.clear_cache()

    before, described = connections.settings["default"], services.database(url, Path())
    if url.startswith("sqlite"):  # No test cuts the power, so commits need not wait for the disk.
        described["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    with blocker.unblock():
        switch(connections.configure_settings({"default": described})["default"])
        try:
            yield url
        finally:
            switch(before)


def _apply_migrations(url, blocker):
    """Unlike the `migrate` command, this sends no `post_migrate` signal."""
    with connected_to(url, blocker):
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


def _finish_template(url, blocker):
    """With every migration applied already, `migrate` adds only the guards and default rows."""
    with connected_to(url, blocker):
        call_command("migrate", verbosity=0, skip_checks=True)
        cast.hire()


@pytest.fixture(scope="session")
def schema_cache(pytestconfig, tmp_path_factory):
    if not hasattr(pytestconfig, "cache"):  # Run with `-p no:cacheprovider`.
        return caching.run_folder(tmp_path_factory)
    return caching.schema_folder(pytestconfig.cache.mkdir("schema"))


@pytest.fixture(scope="session")
def sqlite_template(schema_cache, tmp_path_factory, django_db_blocker):
    def write(path):
        _apply_migrations(f"sqlite:///{path}", django_db_blocker)

    path = tmp_path_factory.mktemp("template") / "casino.sqlite3"
    shutil.copy(caching.made_once(schema_cache / "empty.sqlite3", write), path)
    _finish_template(f"sqlite:///{path}", django_db_blocker)
    return path


@pytest.fixture(scope="session")
def postgres_server(schema_cache, django_db_blocker):
    """Each xdist worker has its own, because some tests change the server's settings and roles."""
    need("PostgreSQL", servers.postgres_programs())

    def write(path):
        _apply_migrations(server.create("migrated"), django_db_blocker)
        server.dump("migrated", path)

    with servers.Postgres() as server:
        url = server.restore("with_cast", caching.made_once(schema_cache / "empty.dump", write))
        _finish_template(url, django_db_blocker)
        yield server


@pytest.fixture(autouse=True)
def _nothing_from_another_house(monkeypatch):
    monkeypatch.setattr(memory, "_states", {})
    monkeypatch.setattr(detection, "_verdict", None)
    monkeypatch.setattr(money, "kept_digits", {})
    # No brand is stored yet. The cache never expires, so no count of queries depends on the time.
    monkeypatch.setattr(brands, "_cache", (inf, {}))
    monkeypatch.setattr(brands, "CACHE_SECONDS", inf)


@pytest.fixture(autouse=True)
def _the_same_deals_each_run(request):
    """Other threads and processes still shuffle by the operating system's source."""
    seeded = decks.source.set(Random(request.node.nodeid + os.environ.get("DEALS", "")))
    yield
    decks.source.reset(seeded)


@pytest.fixture
def sqlite(sqlite_template, tmp_path, settings, django_db_blocker):
    """A house on SQLite, with the cast in it. Gives its DATABASE_URL."""
    settings.CASINO_DATA_DIR = tmp_path
    shutil.copy(sqlite_template, tmp_path)
    with connected_to(f"sqlite:///{tmp_path}/casino.sqlite3", django_db_blocker) as url:
        yield url


@pytest.fixture
def postgres(postgres_server, tmp_path, settings, django_db_blocker):
    """The same on PostgreSQL."""
    settings.CASINO_DATA_DIR, name = tmp_path, f"house{next(_numbers)}"
    with connected_to(postgres_server.create(name, "with_cast"), django_db_blocker) as url:
        yield url
    postgres_server.sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request):
    return request.getfixturevalue(request.param)


# For a long test that uses `either_database`, and whose subject is not the database.
slow_on_postgres = pytest.mark.parametrize(
    "either_database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)


@pytest.fixture
def back_up(request, tmp_path, django_db_blocker):
    """Copies the database. `with` the result, the test goes on in that copy, as after a restore."""

    def copy():
        name = f"backup{next(_numbers)}"
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(tmp_path / name)])
            return connected_to(f"sqlite:///{tmp_path / name}", django_db_blocker)
        connection.close()
        server = request.getfixturevalue("postgres_server")
        return connected_to(
            server.create(name, connection.settings_dict["NAME"]), django_db_blocker
        )

    return copy


@pytest.fixture
def redis_server(tmp_path):
    need("Redis", shutil.which("redis-server"))
    with servers.Redis(tmp_path) as server:
        yield server


@pytest.fixture
def house_env(tmp_path, settings):
    """Makes the environment of a process that serves a test's database."""
    keys = {"CASINO_SECRET_KEY": settings.SECRET_KEY, "CASINO_SIGNING_KEY": "5e" * 32}
    return lambda url, **more: servers.environment(tmp_path, DATABASE_URL=url, **keys | more)


@pytest.fixture
def clock(monkeypatch):
    """Stops time. `pass_` moves it on with the house up, and wakes the tables that fall due."""
    state = SimpleNamespace(now=timezone.now())
    # An operator's wallet checks a signature against the real time.
    monkeypatch.setattr(wallet, "clock", SimpleNamespace(now=timezone.now))
    set_time(monkeypatch, lambda: state.now)

    def jump(seconds, house_up=True):
        if house_up:
            outages.beat("test", {}, {})
        state.now += timedelta(seconds=seconds)
        if house_up:
            Heartbeat.objects.update(at=state.now)

    def pass_(seconds, house_up=True):
        jump(seconds, house_up)
        due = Table.objects.filter(due_at__lte=state.now).values_list("pk", flat=True)
        for table_id in sorted(inputs.wake_together(list(due))):
            locking.wake(table_id)

    state.jump, state.pass_ = jump, pass_
    return state


@pytest.fixture
def stack_deck(monkeypatch):
    """Deals the given cards in place of the sealed ones."""
    return lambda cards: monkeypatch.setattr(decks, "for_dealing", lambda *_: iter(cards.split()))


@pytest.fixture
def signed_in():
    def client_of(name):
        client = Client()
        client.force_login(cast.user(name), "casino.signin.sessions.Passwords")
        return client

    return client_of


@pytest.fixture
def api():
    """`api(name, "POST tables/1/sit/", body, key=...)` calls the API with that user's token."""
    secrets = {}

    def call(name, line, body=None, key=None):
        if name and name not in secrets:
            secrets[name] = sessions.issue_token(cast.user(name), "test")[1]
        method, path = line.split()
        headers = {"Authorization": f"Bearer {secrets[name]}"} if name else {}
        headers |= {"Idempotency-Key": key} if key else {}
        send = getattr(Client(headers=headers), method.lower())
        as_json = {} if method == "GET" else {"content_type": "application/json"}
        return send(f"/api/v1/{path}", body or {}, **as_json)

    return call

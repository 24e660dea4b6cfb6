"""Migrations run with no limit on idle transactions, and leave that limit as they found it."""

from contextlib import ExitStack

import pytest
from django.core.management import call_command
from django.db import connection, migrations, transaction
from django.db.migrations.loader import MigrationLoader

from ..conftest import connected_to, need
from ..support import neighbours


def limits():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('idle_in_transaction_session_timeout'),"
            " current_setting('lock_timeout')"
        )
        return cursor.fetchone()


@pytest.mark.parametrize("pooled", [False, True])
def test_each_migration_keeps_only_the_lock_time_out(
    postgres, pooled, settings, monkeypatch, django_db_blocker
):
    seen, load_disk = [], MigrationLoader.load_disk

    def with_two_more(loader):
        load_disk(loader)
        last = max(key for key in loader.disk_migrations if key[0] == "casino")
        for name in ("9001_first", "9002_second"):
            made = loader.disk_migrations["casino", name] = migrations.Migration(name, "casino")
            made.operations = [migrations.RunPython(lambda *_: seen.append(limits()))]
            made.dependencies, last = [last], ("casino", name)

    monkeypatch.setattr(MigrationLoader, "load_disk", with_two_more)
    with ExitStack() as stack:
        if pooled:
            settings.CASINO_DATABASE_DIRECT = False
            need("PgBouncer", neighbours.program("pgbouncer"))
            pool = stack.enter_context(neighbours.PgBouncer(postgres))
            stack.enter_context(connected_to(pool.url, django_db_blocker))
        call_command("migrate", verbosity=0)
        assert seen == [("0", "4s")] * 2
        with transaction.atomic():
            assert limits() == ("5s", "4s")
        assert {limits() for _ in range(4)} == {("5s", "4s")}

from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.backends.signals import connection_created
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"
    verbose_name = "Books"

    def ready(self) -> None:
        post_migrate.connect(_finish_migrating, sender=self)
        connection_created.connect(_read_digits)


def _finish_migrating(**_: Any) -> None:
    # After every migration, not in one: SQLite drops a table's triggers when it remakes the table.
    from .books import house
    from .core.db import schema
    from .restores import detection

    # Guards and models fit only the newest tables, and `migrate` can be told to stop short of them.
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        schema.install_guards()
    if not executor.migration_plan(executor.loader.graph.leaf_nodes("ledger")):
        house.create_defaults()
        detection.create_checkpoint()


def _read_digits(connection: Any, **_: Any) -> None:
    from .books import house

    house.read_digits(connection)

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class LedgerConfig(AppConfig):
    name = "ledger"
    verbose_name = "Books"

    def ready(self) -> None:
        post_migrate.connect(_furnish, sender=self)


def _furnish(**_: Any) -> None:
    # After every migration, not in one: SQLite drops a table's triggers when it remakes the table.
    from . import guards, house

    guards.install()
    house.furnish()

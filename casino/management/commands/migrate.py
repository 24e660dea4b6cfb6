from typing import Any

from django.core.management.commands import migrate

from ledger.management.base import no_idle_limit, seldom_collecting


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        # Django rebuilds its models inside a migration's transaction, which can take seconds.
        with no_idle_limit(), seldom_collecting():
            super().handle(*args, **options)

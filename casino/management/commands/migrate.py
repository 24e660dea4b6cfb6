from typing import Any

from django.core.management.commands import migrate

from games.management.long_runs import seldom_collecting
from ledger.core.db.idle import no_idle_limit


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        # Django rebuilds its models inside a migration's transaction, which can take seconds.
        with no_idle_limit(), seldom_collecting():
            super().handle(*args, **options)

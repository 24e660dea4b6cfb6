"""Whether this database is fit to be served. Every server asks before it starts."""

from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Tags, register
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from ledger import guards, house


def problems() -> list[str]:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return ["The database is not up to date. Run `casino migrate`."]
    found, this = [], house.current()
    if missing := guards.missing():
        found.append(
            f"Append-only guards are missing ({', '.join(missing)}). Find out who removed them,"
            " run `casino verify_ledger`, then `casino migrate` to put them back."
        )
    if this.currency != settings.CASINO_CURRENCY:
        found.append(f"The books are kept in {this.currency}, not {settings.CASINO_CURRENCY}.")
    if settings.CASINO_PRODUCTION and this.is_demo:
        found.append("This is a demo database, with well-known passwords. Production refuses it.")
    if settings.CASINO_PRODUCTION and connection.vendor != "postgresql":
        found.append("Production needs PostgreSQL.")
    return found


def require_fit_database() -> None:
    try:
        found = problems()
    finally:
        connection.close()
    if found:
        raise ImproperlyConfigured(" ".join(found))


@register(Tags.database, deploy=True)
def check_database(databases: Any = None, **_: Any) -> list[CheckMessage]:
    return [Error(problem, id="casino.E001") for problem in problems()] if databases else []

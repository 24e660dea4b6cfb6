"""Triggers with which the database itself refuses to rewrite history."""

from django.apps import apps
from django.db import connection

from ...models import AppendOnly

_REFUSE = """
CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME
        USING ERRCODE = 'integrity_constraint_violation';
END $$"""


def _triggers() -> dict[tuple[str, str], str]:
    """Return each trigger's CREATE statement, by its name and table."""
    present = connection.introspection.table_names()
    triggers = {}
    for model in apps.get_models():
        table = model._meta.db_table
        if not issubclass(model, AppendOnly) or table not in present:
            continue
        scopes = {"UPDATE": f"FOR EACH ROW WHEN ({model.frozen_when})", "DELETE": "FOR EACH ROW"}
        refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        if connection.vendor == "postgresql":
            scopes["TRUNCATE"] = "FOR EACH STATEMENT"
            refuse = "EXECUTE FUNCTION refuse_rewrite()"
        for verb, scope in scopes.items():
            name = f"{table}_no_{verb.lower()}"
            triggers[name, table] = (
                f"CREATE TRIGGER {name} BEFORE {verb} ON {table} {scope} {refuse}"
            )
    return triggers


def missing() -> list[str]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A')")
        else:
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        active = {name for (name,) in cursor.fetchall()}
    return [name for name, _ in _triggers() if name not in active]


def install() -> None:
    wanted = missing()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_REFUSE)
        for (name, table), create in _triggers().items():
            if name in wanted:
                if connection.vendor == "postgresql":  # It may be there, but disabled.
                    cursor.execute(f"DROP TRIGGER IF EXISTS {name} ON {table}")
                cursor.execute(create)

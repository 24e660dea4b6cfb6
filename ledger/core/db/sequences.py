"""Reads and sets the sequences from which tables take their ids."""

from django.db import connection


def last_ids() -> dict[str, int]:
    """For each table that numbers its rows, the last id that it gave out."""
    introspection, found = connection.introspection, {}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
            found = {table: 0 for (table,) in cursor.fetchall()}
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return found | dict(cursor.fetchall())
        for table in introspection.django_table_names(only_existing=True):
            for sequence in introspection.get_sequences(cursor, table):
                cursor.execute("SELECT pg_sequence_last_value(%s)", [sequence["name"]])
                found[table] = cursor.fetchone()[0] or 0
    return found


def set_last_ids(ids: dict[str, int]) -> None:
    with connection.cursor() as cursor:
        for table, last in ids.items():
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
            else:
                setting = "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s, %s)"
                cursor.execute(setting, [table, max(last, 1), last > 0])

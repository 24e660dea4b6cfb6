"""Turns one day's play into many days', by copying its rows inside PostgreSQL.

The copies have the size, order and indexes of a real past, but repeat their hashes, so they do
not verify. What is played afterwards does, from a seal that takes them on trust.
"""

from django.db import connection
from django.db.models import Max, Min
from django.utils import timezone

from games.audit import seals, signing, totals
from games.audit.pack import format
from games.models import Archive, DayTotal, Round, Seal, Wager
from ledger.books import verify
from ledger.books.chain import utc_text
from ledger.core.days import calendar
from ledger.models import Account, Entry, Payment, Transfer

GROWING = (Transfer, Entry, Round, Archive, Wager)


def repeat(days):
    """All that the house holds becomes each of this many days, of which the last was yesterday."""
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # No triggers.
        for model in GROWING:
            moved = ", ".join(f"{name} = {name} - interval '{days} days'" for name in _times(model))
            if moved:
                cursor.execute(f"UPDATE {model._meta.db_table} SET {moved}")
            cursor.execute(f"VACUUM FULL {model._meta.db_table}")
        totals.fill(timezone.now(), seconds=0)
        for statement in [_copies(model, days) for model in (*GROWING, Payment, DayTotal)]:
            cursor.execute(statement)
        cursor.execute(f"UPDATE ledger_account SET sequence = sequence * {days}")
        cursor.execute(f"UPDATE games_table SET deck_number = {_last(Round, 'number')}")
        cursor.execute("RESET session_replication_role")
        cursor.execute("VACUUM ANALYZE")
    _seal()


def bytes_a_round():
    """Return, by table, the bytes of its rows and of each of its indexes."""
    rounds, found = Round.objects.count(), {}
    with connection.cursor() as cursor:
        for model in GROWING:
            table = model._meta.db_table
            cursor.execute(
                "SELECT pg_table_size(indrelid), indexrelid::regclass, pg_table_size(indexrelid)"
                " FROM pg_index WHERE indrelid = %s::regclass",
                [table],
            )
            sizes = cursor.fetchall()
            indexes = {name: round(size / rounds) for _, name, size in sizes}
            found[table] = {"rows": round(sizes[0][0] / rounds), "indexes": indexes}
    return found


def _copies(model, days):
    table = model._meta.db_table
    changed = {
        "id": f"id + day * {_last(model)}",
        "transfer_id": f"transfer_id + day * {_last(Transfer)}",
        "round_id": f"round_id + day * {_last(Round)}",
        "key": "day || key",
        "sequence": "sequence + day * (SELECT sequence FROM ledger_account WHERE id = account_id)",
        **{name: f"{name} + day * interval '1 day'" for name in _times(model)},
    }
    if model is Round:
        changed["number"] = f"number + day * {_last(Round, 'number')}"
    columns = [field.column for field in model._meta.fields]
    names = ", ".join(f'"{name}"' for name in columns)
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    # OFFSET keeps the days as the outer loop, so that rows are stored in the order of time.
    return (
        f"INSERT INTO {table} ({names}) SELECT copied.* FROM generate_series(1, {days - 1}) day,"
        f" LATERAL (SELECT {values} FROM {table} WHERE {model._meta.pk.column} <= {_last(model)}"
        " OFFSET 0) copied;"
        f" SELECT setval(pg_get_serial_sequence('{table}', '{model._meta.pk.column}'),"
        f" {days * _last(model)})"
    )


def _times(model):
    return [f.column for f in model._meta.fields if f.get_internal_type() == "DateTimeField"]


def _last(model, column="pk"):
    return model.objects.aggregate(last=Max(column))["last"]


def _seal():
    since = Entry.objects.aggregate(at=Min("at"))["at"]
    until = calendar().start_of(calendar().day_of(timezone.now()))
    accounts = seals._digest_of(verify.heads_at(until, Account.objects.all()))
    body = format.canonical({"until": utc_text(until), "heads": {}, "accounts": accounts})
    Seal.objects.create(since=since, until=until, body=body, signature=signing.sign(body.encode()))

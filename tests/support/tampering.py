"""What somebody with the database's own password could do."""

import json
import zlib
from contextlib import contextmanager

from django.db import connection

from games.models import Archive, Table
from games.tables.engine import archives
from ledger.books.chain import Head
from ledger.books.verify import rows
from ledger.core.db import schema
from ledger.models import Account, Entry


@contextmanager
def guards_lifted():
    with connection.cursor() as cursor:
        for name, table in schema._triggers():
            cursor.execute(
                f"DROP TRIGGER {name}" + f" ON {table}" * (connection.vendor != "sqlite")
            )
    with connection.constraint_checks_disabled():
        yield
    schema.install_guards()


def run_sql(*statements):
    with guards_lifted(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
            assert cursor.rowcount, statement


def edit_archive(round_id, edit):
    """`edit` changes the body's JSON in place. The archive keeps its hash."""
    archive = Archive.objects.filter(pk=round_id)
    edit(body := json.loads(zlib.decompress(archive.get().body)))
    with guards_lifted():
        archive.update(body=zlib.compress(json.dumps(body).encode()))


def rehash_rounds():
    with guards_lifted():
        for table in Table.objects.all():
            head = ""
            for ended in table.rounds.exclude(ended_at=None).order_by("number"):
                previous, head = head, archives.hash_of(ended, ended.archive.body, head)
                Archive.objects.filter(pk=ended.pk).update(previous=previous, hash=head)
            Table.objects.filter(pk=table.pk).update(chain_head=head)


def rehash_everything():
    """Make every balance and chain agree with the rows as they now stand."""
    rehash_rounds()
    with guards_lifted():
        for account in Account.objects.all():
            head, entries = Head(), account.entries.order_by("sequence")
            for stored, _ in list(rows(entries)):
                entry = stored._replace(
                    sequence=head.sequence + 1, balance_after=head.balance + stored.amount
                )
                head.advance(entry, entry.hash_after(head.hash))
                Entry.objects.filter(account=account, transfer=entry.transfer).update(
                    sequence=head.sequence, balance_after=head.balance, hash=head.hash
                )
            account.balance, account.sequence, account.head = head.balance, head.sequence, head.hash
            account.save()

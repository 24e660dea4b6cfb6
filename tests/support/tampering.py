"""What somebody with the database's own password could do."""

from contextlib import contextmanager

from django.db import connection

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


def rehash_everything():
    """Make every balance and chain agree with the rows as they now stand."""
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

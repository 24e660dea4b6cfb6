"""Tokens for shoes, which read a table's cards and send them by the API."""

import secrets

from django.db import transaction

from ledger.controls import oversight
from ledger.core import clock
from ledger.core.models import get_or_missing
from ledger.models import User
from ledger.users.sessions import digest

from ..models import Shoe, Table
from . import codes

PREFIX = "fbshoe_"
NO_READER = (
    "No round can start: face-down cards must come from a reader, and this table has none."
    " A supervisor can add a code map or a shoe under Readers, or allow typing in its settings."
)


def lacks_reader(table: Table) -> bool:
    """Whether the table needs a reader for face-down cards, and has no shoe or usable code map."""
    if not (table.by_hand and table.reader_only):
        return False
    return not (table.shoes.filter(revoked_at=None).exists() or codes.has_private_map())


@transaction.atomic
def issue(supervisor: User, table_id: int, name: str) -> tuple[Shoe, str]:
    table = get_or_missing(
        Table.objects.filter(pk=table_id, deck=Table.DeckKind.REAL), "table with real cards"
    )
    secret = PREFIX + secrets.token_urlsafe(32)
    shoe = table.shoes.create(name=name, digest=digest(secret), created_at=clock.now())
    oversight.log(supervisor, "add_shoe", f"table:{table_id}", after={"name": name})
    return shoe, secret


@transaction.atomic
def revoke(supervisor: User, shoe_id: int) -> Shoe:
    shoe = get_or_missing(Shoe.objects.filter(pk=shoe_id), "shoe")
    if Shoe.objects.filter(pk=shoe_id, revoked_at=None).update(revoked_at=clock.now()):
        oversight.log(
            supervisor, "revoke_shoe", f"table:{shoe.table_id}", before={"name": shoe.name}
        )
    return shoe


def holder(secret: str) -> Shoe | None:
    return Shoe.objects.filter(digest=digest(secret), revoked_at=None).first()

"""Staff's notes on a player. None can be changed or removed."""

from datetime import timedelta

from django.db import transaction

from ..controls import oversight, persons
from ..core import clock
from ..models import Note, User

LONGEST = 1000


@transaction.atomic
def add(author: User, player: User, text: str) -> Note:
    """Add a note. The same text within a minute is a retry. The staff log omits the text."""
    persons.require_not_own(author, [player.pk])
    now, written = clock.now(), {"author": author, "text": oversight.need_reason(text)}
    if again := player.notes.filter(at__gt=now - timedelta(minutes=1), **written).first():
        return again
    note = player.notes.create(at=now, **written)
    oversight.log(author, "add_note", f"user:{player.pk}", after={"number": note.pk})
    return note

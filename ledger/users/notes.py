"""Staff's notes on a player. None can be changed or removed."""

from datetime import timedelta

from django.db import transaction

from ..controls import oversight
from ..core import clock
from ..models import Note, User

LONGEST = 1000


@transaction.atomic
def add(author: User, player: User, text: str) -> Note:
    """The same words twice within a minute are one note. The log says only that there is one."""
    now, written = clock.now(), {"author": author, "text": oversight.need_reason(text)}
    if again := player.notes.filter(at__gt=now - timedelta(minutes=1), **written).first():
        return again
    note = player.notes.create(at=now, **written)
    oversight.log(author, "add_note", f"user:{player.pk}", after={"number": note.pk})
    return note

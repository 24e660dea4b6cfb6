"""One lock, one transaction: a change to a table, its transfers and its push."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from psycopg.errors import LockNotAvailable

from ledger.core import clock, refusals
from ledger.core.languages import say
from ledger.core.refusals import Refusal
from ledger.restores import detection

from ...cards.vault import CardKeyMissing
from ...models import Table
from . import clocks, lifecycle, recent
from .saving import save
from .state import TableState
from .view import Views

logger = logging.getLogger(__name__)

_RESUME = "Resume it, or void its round."
_RESTORE_KEY = "Give every process the card key of its round and resume it, or void the round."


class Locked(TableState):
    # What each viewer is told of the change. There once a `with locked` block has ended.
    views: Views

    def __init__(self, table_id: int) -> None:
        super().__init__(table_id, lock=True)
        lifecycle.pause_if_unloadable(self)


@contextmanager
def table_transaction(table_id: int, *, in_play: bool = False) -> Iterator[Locked]:
    """A transaction that holds the table's lock. Whatever was due before now has been done first.

    The block must end with `save(state)`. Leaving it commits, and raising in it undoes everything.
    `in_play` is for a move or a cut, which may go on from where the last one left the table.
    """
    if detection.blocks_work():
        raise detection.Restored
    with transaction.atomic():
        kept = cast(Locked | None, recent.lock_if_unchanged(table_id)) if in_play else None
        state = kept or Locked(table_id)
        if on_time := not _overdue(state):
            yield state
    if not on_time:
        # In a transaction of its own, or refusing the request would undo the time-out too.
        wake(table_id)
        with transaction.atomic():
            yield (state := Locked(table_id))
    if in_play:
        transaction.on_commit(lambda: recent.keep(state))


@contextmanager
def locked(table_id: int) -> Iterator[Locked]:
    """A `table_transaction` that saves the state by itself, as the block ends."""
    with table_transaction(table_id) as state:
        yield state
        state.views = save(state)


def wake_unless_busy(table_id: int) -> None:
    """For those who attend to many tables, and must not wait long for one. The sweep returns."""
    try:
        wake(table_id, impatient=True)
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise


def wake(table_id: int, *, impatient: bool = False) -> None:
    """Do what is due. Harmless when early, late or repeated."""
    if detection.blocks_work():
        return
    try:
        with pausing_on_fault(table_id), transaction.atomic():
            if impatient and connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SET LOCAL lock_timeout = '250ms'")
            state = Locked(table_id)
            if _overdue(state):
                _run_out(state)
            elif any(state.changes()):
                save(state)
    except TableFault:
        pass


def _run_out(state: Locked) -> None:
    try:
        clocks.run_out(state)
        save(state)
    except Refusal as refusal:
        raise BooksRefused from refusal


class BooksRefused(Exception):
    """The clock's own work was refused. Nobody is there to be told, and no retry will help."""


class TableFault(Refusal):
    def __init__(self) -> None:
        super().__init__("table_fault", say("A fault has paused the table. Your chips are safe."))


@contextmanager
def pausing_on_fault(table_id: int) -> Iterator[None]:
    """A table that raises is paused and flagged, and the rest play on."""
    try:
        yield
    except (Refusal, OperationalError, InterfaceError, InternalError):
        # The request's fault or the database's, not the table's. The sweep will try again.
        raise
    except Exception as error:
        logger.exception("a fault paused the table", extra={"table": table_id})
        # The error's own text is not kept, since it might name a hidden card.
        advice = _RESTORE_KEY if isinstance(error, CardKeyMissing) else _RESUME
        _pause(table_id, refusals.describe_fault(error), advice)
        raise TableFault from None


@transaction.atomic
def _pause(table_id: int, fault: str, advice: str) -> None:
    # Loads as little as it can: whatever broke may break again.
    table = Table.objects.select_for_update(no_key=True).get(pk=table_id)
    lifecycle.pause_for_fault(table, fault, clock.now(), advice)
    table.version += 1
    table.save()


def _overdue(state: TableState) -> bool:
    return state.table.due_at is not None and state.table.due_at <= state.now

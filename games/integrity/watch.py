"""Reads each ended round once, and files what the analysis finds in it.

The slow work holds no lock. Its result is saved only if `Watch.turn` has not moved meanwhile, in
one transaction with the table's bookmark, so neither a second worker nor a crash nor a restore can
make a round count twice or not at all.
"""

import logging
import threading
import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from ledger.controls import oversight
from ledger.core import clock

from ..models import Bookmark, Round, Table, Watch
from . import cases
from .counting import DATABASE_AWAY, count

logger = logging.getLogger(__name__)

BATCH = 20
# A run stops after this long, and leaves the rest for the next.
TURN_SECONDS = 20
# The first run reads only this many recent rounds, so that new ones do not wait for old ones.
PAST_ROUNDS, PAST = 500, timedelta(days=7)
LATE = timedelta(minutes=5)
# The task is queued every few seconds, and must never take a second thread of its worker.
_working = threading.Lock()


class _Overtaken(Exception):
    """Another worker has read these rounds, or a case was closed meanwhile."""


def read_new_rounds() -> None:
    if not _working.acquire(blocking=False):
        return
    try:
        if not Watch.objects.exists():
            _begin(clock.now())
        _catch_up(time.monotonic() + TURN_SECONDS)
    except _Overtaken:
        pass
    finally:
        _working.release()


def alert_if_behind(now: datetime) -> None:
    since = Watch.objects.values_list("caught_up_at", flat=True).first()
    if since and _played().filter(ended_at__gt=since, ended_at__lt=now - LATE).exists():
        message = (
            "The search for collusion is over five minutes behind. Check that an export worker is"
            " running, and has processor time. It will miss no round."
        )
        oversight.alert("unwatched", "behind", message)
    else:
        oversight.withdraw_alert("unwatched", "behind", "The search has caught up.")


def _played() -> QuerySet[Round]:
    return Round.objects.filter(status__in=(Round.Status.FINISHED, Round.Status.VOID))


def _begin(now: datetime) -> None:
    recent = _played().filter(ended_at__gt=now - PAST).order_by("-ended_at")
    since = recent.values_list("ended_at", flat=True)[PAST_ROUNDS:].first() or now - PAST
    past = _played().filter(table=OuterRef("pk"), ended_at__lte=since).order_by("-number")
    last = (Subquery(past.values(column)[:1]) for column in ("pk", "number"))
    marks = [
        Bookmark(table_id=table_id, round_id=round_id, number=number)
        for table_id, round_id, number in Table.objects.values_list("pk", *last)
        if round_id
    ]
    # If another worker has already made bookmarks, keep them.
    Bookmark.objects.bulk_create(marks, 500, ignore_conflicts=True)
    Watch.objects.get_or_create(pk=1, defaults={"caught_up_at": now})


def _catch_up(deadline: float) -> None:
    """Read a batch from each table in turn, so that no table's backlog delays the others."""
    unread = Q(bookmark=None, round__isnull=False) | Q(round__gt=F("bookmark__round_id"))
    tables = Table.objects.filter(unread).order_by(F("bookmark__turn").asc(nulls_first=True))
    more, stuck = True, set[int]()
    while more:
        began, more = clock.now(), False
        for table_id in list(tables.exclude(pk__in=stuck).values_list("pk", flat=True)):
            if time.monotonic() > deadline:
                return
            try:
                more |= _read_batch(table_id) == BATCH
            except (_Overtaken, *DATABASE_AWAY):
                raise
            except Exception:
                logger.exception("the search for collusion failed", extra={"table": table_id})
                stuck.add(table_id)
    if not stuck:
        Watch.objects.update(caught_up_at=began)


def _read_batch(table_id: int) -> int:
    turn = Watch.objects.get().turn  # Read it first, to detect any later change.
    mark = Bookmark.objects.filter(table=table_id).first() or Bookmark(table_id=table_id, number=-1)
    new = _played().filter(table=table_id, number__gt=mark.number).order_by("number")
    if not (rounds := list(new[:BATCH])):
        return 0
    counted = count([ended for ended in rounds if ended.status == Round.Status.FINISHED])
    with transaction.atomic():
        if not Watch.objects.filter(turn=turn).update(turn=turn + 1):
            raise _Overtaken
        mark.round_id, mark.number, mark.turn = rounds[-1].pk, rounds[-1].number, turn + 1
        mark.save()
        counted.counters.save()
        for finding, ended in counted.findings:
            cases.file(finding, ended)
        for ended in counted.unreadable:
            message = (
                f"Round {ended.pk} could not be read, and is left out of the search for collusion."
                " So is any other such round at its table while this alert is open."
            )
            about = {"table_id": table_id, "round_id": ended.pk}
            oversight.alert("unwatched", f"table:{table_id}", message, **about)
    return len(rounds)

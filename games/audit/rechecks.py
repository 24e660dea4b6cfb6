"""Sealed days are checked again in turn, longest ago first, within each day's budget of time."""

import time
from datetime import datetime

from django.conf import settings
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from ledger import oversight
from ledger.books.chain import BooksFault
from ledger.days import calendar

from .. import metrics
from ..models import Seal, SealCheck
from . import seals


def listed() -> QuerySet[Seal]:
    """The seals, each with `checked_at` and any `fault` that was found then."""
    found = Seal.objects.defer("body", "signature")
    return found.annotate(checked_at=F("last_check__at"), fault=F("last_check__fault"))


def in_turn(found: QuerySet[Seal]) -> QuerySet[Seal]:
    return found.order_by(F("last_check__at").asc(nulls_first=True), "-until")


def take_turns(now: datetime, seconds: float) -> None:
    """For about this long. A seal is never left half checked, so a budget may be overrun by one."""
    stop, today = time.monotonic() + seconds, calendar().span_of(calendar().day_of(now))
    while calendar().day_of(timezone.now()) == calendar().day_of(now):
        done = SealCheck.objects.filter(**today.on("at"))
        spent = done.aggregate(seconds=Sum("seconds", default=0))["seconds"]
        seal = in_turn(Seal.objects.exclude(pk__in=done.values("seal"))).first()
        if seal is None or spent >= 60 * settings.CASINO_RECHECK_MINUTES:
            return
        _recheck(seal)
        if time.monotonic() >= stop:
            return


def _recheck(seal: Seal) -> None:
    began, fault = time.monotonic(), ""
    try:
        seals.recheck(seal)
    except BooksFault as found:
        fault = str(found)
        metrics.ledger_checks.labels("fault").inc()
        message = f"A day that was sealed no longer verifies: {fault}."
        oversight.alert("books", "sealed", message)
    result = {"at": timezone.now(), "seconds": time.monotonic() - began, "fault": fault}
    SealCheck.objects.update_or_create(seal=seal, defaults=result)

from datetime import timedelta
from uuid import uuid4

from django.db import models
from django.db.models import Q

from ..core import clock
from ..core.models import AppendOnly
from ..operators.models import Operator
from ..users.models.accounts import User


class Checkpoint(models.Model):
    """The one row by which a restored database is noticed (see `ledger.restores.detection`)."""

    house = models.UUIDField(default=uuid4)
    # Every server process raises it each second.
    counter = models.BigIntegerField()
    at = models.DateTimeField()
    # Identify the copy of the database, and the run of the server that last served it.
    copy = models.CharField(max_length=60)
    run = models.CharField(max_length=60)


class Restore(AppendOnly):
    """A finished restore from a backup. Its time is part of every later receipt's reference."""

    at = models.DateTimeField(db_index=True)


class Reconciliation(models.Model):
    """The payments that a restore lost: one operator's, or with no operator, the cage's."""

    operator = models.ForeignKey(Operator, models.PROTECT, null=True, related_name="+")
    backed_up_at = models.DateTimeField()
    restored_at = models.DateTimeField()
    # For the cage: the number and series of the first receipt that the backup lacks.
    first_receipt = models.BigIntegerField(null=True)
    series = models.CharField(max_length=16, default="")
    # For an operator: the ids of the credits that the restore made for its players' seats.
    cash_outs = models.JSONField(default=list)
    # The receipts or calls that have been entered and not yet booked.
    draft = models.JSONField(default=list)
    # A description of each receipt, or of each player's calls, that has been booked.
    booked = models.JSONField(default=list)
    # Payments wait until it is first confirmed. More can be entered for a week afterwards.
    confirmed_at = models.DateTimeField(null=True)
    confirmed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["operator"], condition=Q(confirmed_at=None), name="one_open_reconciliation"
            )
        ]

    @property
    def subject(self) -> str:
        return f"restore:{self.pk}"

    @property
    def takes_entries(self) -> bool:
        """Entries end a week after confirmation, because one supervisor alone books money here."""
        return not self.confirmed_at or clock.now() < self.confirmed_at + timedelta(days=7)

    @property
    def party(self) -> str:
        return str(self.operator or "the cage")

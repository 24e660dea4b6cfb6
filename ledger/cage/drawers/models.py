from django.db import models
from django.db.models import Q

from ...books.models import Transfer
from ...core.models import AppendOnly
from ...users.models.accounts import User


class Shift(AppendOnly):
    """One cashier's time at their drawer, from its float to its count."""

    class Status(models.TextChoices):
        OPEN = "open"
        # With a variance, which waits for a note and a second person.
        COUNTED = "counted"
        CLOSED = "closed"

    frozen_when = "OLD.status = 'closed'"

    cashier = models.ForeignKey(User, models.PROTECT, related_name="shifts")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN, db_index=True)
    opened_at = models.DateTimeField(db_index=True)
    opening_float = models.BigIntegerField()
    # False if a payment started the shift. Its float is then the drawer's last count.
    float_counted = models.BooleanField()
    # All of these are null until the count, so that there is no expected figure to leak.
    counted_at = models.DateTimeField(null=True, db_index=True)
    counted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    counted = models.BigIntegerField(null=True)
    expected = models.BigIntegerField(null=True)
    # The approver's own count, which stands in place of the first.
    recounted = models.BigIntegerField(null=True)
    note = models.CharField(max_length=500, default="")
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    # The variance in the ledger.
    transfer = models.OneToOneField(Transfer, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cashier"], condition=Q(status="open"), name="one_open_shift"
            )
        ]

    @property
    def final_count(self) -> int | None:
        return self.counted if self.recounted is None else self.recounted

    @property
    def variance(self) -> int | None:
        """Positive is over, and negative short."""
        count = self.final_count
        return None if count is None or self.expected is None else count - self.expected


class CashMovement(AppendOnly):
    """Cash between a drawer and the safe. It stays in the house, so it is no transfer."""

    class Kind(models.TextChoices):
        FILL = "fill"
        DROP = "drop"

    class Status(models.TextChoices):
        PENDING = "pending"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    frozen_when = "OLD.status <> 'pending'"

    key = models.CharField(max_length=160, unique=True)
    shift = models.ForeignKey(Shift, models.PROTECT, related_name="movements")
    kind = models.CharField(max_length=4, choices=Kind)
    amount = models.BigIntegerField()
    # It is the step from the drawer's last count to this shift's float, which already holds it.
    in_float = models.BooleanField(default=False)
    note = models.CharField(max_length=500, default="")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField()
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

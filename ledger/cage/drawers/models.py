from django.db import models
from django.db.models import Q

from ...books.models import Transfer
from ...controls.models import Request, status_field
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


class Variance(Request):
    """A count that differs from the expected figure. Approving it closes the shift."""

    handled_by = "ledger.cage.drawers.shifts.VarianceApproval"

    shift = models.OneToOneField(Shift, models.PROTECT, related_name="approval")

    @property
    def reason(self) -> str:  # type: ignore[override]
        return self.shift.note


class CashMovement(Request):
    """Cash moved between a drawer and the safe. It stays in the house, so it is not a transfer."""

    class Kind(models.TextChoices):
        FILL = "fill"
        DROP = "drop"

    class Status(models.TextChoices):
        PENDING = "pending"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"
        LAPSED = "lapsed"

    APPROVED = Status.CONFIRMED
    handled_by = "ledger.cage.drawers.safe.MovementApproval"

    key = models.CharField(max_length=160, unique=True)
    shift = models.ForeignKey(Shift, models.PROTECT, related_name="movements")
    kind = models.CharField(max_length=4, choices=Kind)
    amount = models.BigIntegerField()
    # True for the difference between the drawer's last count and this shift's float. The float
    # already includes it.
    in_float = models.BooleanField(default=False)
    note = models.CharField(max_length=500, default="")
    status = status_field(Status)

    @property
    def reason(self) -> str:  # type: ignore[override]
        return self.note

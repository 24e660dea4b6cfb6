from django.db import models
from django.db.models import Q

from ..languages import mark
from .base import AppendOnly
from .books import Transfer
from .people import User


class Policy(models.Model):
    """The one row of the house's controls. Each is off while it is null or false."""

    withdrawal_approval_above = models.BigIntegerField(null=True)
    cashier_withdrawals_above = models.BigIntegerField(null=True)
    hours_after_reset = models.PositiveIntegerField(null=True)
    dormant_days = models.PositiveIntegerField(null=True)
    suspended_withdrawals_wait = models.BooleanField(default=False)
    case_withdrawals_wait = models.BooleanField(default=False, db_default=False)
    withdrawals_are_final = models.BooleanField(default=False, db_default=False)
    unchecked_deposits_above = models.BigIntegerField(null=True)
    cashier_adjustments_above = models.BigIntegerField(null=True)
    cash_alert_above = models.BigIntegerField(null=True)
    identity_before_deposit = models.BooleanField(default=False)
    minimum_age = models.PositiveSmallIntegerField(null=True)
    refuse_duplicates = models.BooleanField(default=False)
    maker_is_same_person = models.BooleanField(default=False)


class Method(models.TextChoices):
    CASH = "cash", mark("Cash")
    CARD = "card", mark("Bank card")
    BANK = "bank", mark("Bank transfer")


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


class Payment(AppendOnly):
    """How a deposit or withdrawal was made. One from the first release has no such row."""

    transfer = models.OneToOneField(Transfer, models.PROTECT, related_name="payment")
    shift = models.ForeignKey(Shift, models.PROTECT, related_name="payments")
    method = models.CharField(max_length=4, choices=Method)
    reference = models.CharField(max_length=100, default="")


class Withdrawal(AppendOnly):
    """One that was not paid at once. While it is open, its money is in `payable:PLAYER`."""

    class Status(models.TextChoices):
        WAITING = "waiting", mark("Being checked")
        READY = "ready", mark("Ready to be paid")
        PAID = "paid", mark("Paid out")
        REJECTED = "rejected", mark("Refused")
        CANCELLED = "cancelled", mark("Cancelled")

    class Cause(models.TextChoices):
        AMOUNT = "amount", "This person's withdrawals of the last 24 hours pass the threshold."
        CASHIER = "cashier", "This cashier's payouts of the last 24 hours pass the threshold."
        RESET = "reset", "Staff reset the player's password or authenticator lately."
        DORMANT = "dormant", "The player has not signed in or played for a long time."
        SUSPENDED = "suspended", "The player is suspended, on this account or another."
        CASE = "case", "The player's play is under review, in an open case."

    OPEN = (Status.WAITING, Status.READY)
    frozen_when = "OLD.status NOT IN ('waiting', 'ready')"

    key = models.CharField(max_length=160, unique=True)
    player = models.ForeignKey(User, models.PROTECT, related_name="withdrawals")
    amount = models.BigIntegerField()
    method = models.CharField(max_length=4, choices=Method)
    reference = models.CharField(max_length=100, default="")
    # The player sees it.
    reason = models.CharField(max_length=500, default="")
    status = models.CharField(max_length=10, choices=Status, db_index=True)
    # Each `Cause` for which it needs a supervisor.
    causes = models.JSONField(default=list)
    # A cashier, or the player.
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(db_index=True)
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    # Who paid, rejected or cancelled it.
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    # Its payment.
    transfer = models.OneToOneField(Transfer, models.PROTECT, null=True, related_name="withdrawal")

    @property
    def why(self) -> str:
        return " ".join(self.Cause(cause).label for cause in self.causes)


class Hold(AppendOnly):
    """A supervisor's stop on a player's funds. Its reasons are for staff alone."""

    frozen_when = "OLD.lifted_at IS NOT NULL"

    player = models.ForeignKey(User, models.PROTECT, related_name="holds")
    reason = models.CharField(max_length=500)
    placed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    placed_at = models.DateTimeField()
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)
    lift_reason = models.CharField(max_length=500, default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["player"], condition=Q(lifted_at=None), name="one_hold_at_a_time"
            )
        ]

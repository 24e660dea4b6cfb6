from django.db import models
from django.db.models import Q

from .base import AppendOnly
from .people import User


class House(models.Model):
    """The one row of facts about this database."""

    currency = models.CharField(max_length=3)
    # What a stored amount means: 500000 is 5,000.00 with two digits.
    minor_unit_digits = models.PositiveSmallIntegerField()
    # The version of the time-zone data with which `migrate` last ran.
    zone_data = models.CharField(max_length=20, default="")
    # Each public key that has signed seals, with the end of the last that it is known to have.
    seal_keys = models.JSONField(default=dict)
    is_demo = models.BooleanField(default=False)
    # CASINO_PLAY_CHIPS as it was at the first transfer. Free chips must never become money.
    play_chips = models.BooleanField(default=False)
    # Of the signing key with which production last started.
    public_key = models.CharField(max_length=64, default="")
    gaming_stopped = models.BooleanField(default=False)
    # When the last backup was taken, and when the schedule is to take the next.
    backed_up_at = models.DateTimeField(null=True)
    backup_due_at = models.DateTimeField(null=True)


class LogLine(AppendOnly):
    """One thing that a member of staff did. With no actor, it was done from the command line."""

    at = models.DateTimeField(db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=60, db_index=True)
    reason = models.CharField(max_length=500)
    before = models.JSONField()
    after = models.JSONField()

    class Meta:
        verbose_name = "staff log line"
        verbose_name_plural = "staff log"


class Alert(models.Model):
    """Something for a supervisor to look at: a fault, a dealer's call, a player's dispute."""

    class Outcome(models.TextChoices):
        UPHELD = "upheld"
        REJECTED = "rejected"

    kind = models.CharField(max_length=20)
    # What it is about. A subject has one open alert of a kind at a time.
    subject = models.CharField(max_length=80)
    message = models.TextField()
    table_id = models.BigIntegerField("table", null=True)
    round_id = models.BigIntegerField("round", null=True, db_index=True)
    raised_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    raised_at = models.DateTimeField()
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    resolved_at = models.DateTimeField(null=True)
    resolution = models.CharField(max_length=500, default="")
    # Of a dispute that has ended. The first release kept none.
    outcome = models.CharField(
        max_length=10, choices=Outcome, blank=True, db_default="", default=""
    )
    # When the player who raised a dispute saw its answer.
    read_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "subject"], condition=Q(resolved_at=None), name="one_open_alert"
            )
        ]

    @property
    def about_user(self) -> int | None:
        """The id of the player, for an alert about their cash."""
        kind, *ids = self.subject.split(":")
        return int(ids[0]) if (self.kind, kind) == ("cash", "user") else None

from django.db import models

from ledger.models import AppendOnly, User


class Seal(AppendOnly):
    """The house's signature over all that happened from `since` up to `until`."""

    since = models.DateTimeField(unique=True)
    until = models.DateTimeField(unique=True)
    # The exact JSON text that was signed.
    body = models.TextField()
    signature = models.CharField(max_length=128)


class Export(models.Model):
    class Kind(models.TextChoices):
        PACK = "pack", "Audit pack"
        ENTRIES = "entries"
        WAGERS = "wagers"
        HANDS = "hands", "Hand histories"

    class Status(models.TextChoices):
        QUEUED = "queued"
        BUILDING = "building"
        READY = "ready"
        FAILED = "failed"
        EXPIRED = "expired"

    kind = models.CharField(max_length=10, choices=Kind)
    format = models.CharField(max_length=4)
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    filters = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)

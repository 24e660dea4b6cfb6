"""Who is behind an account, and what the house keeps about them."""

from django.db import models

from .base import AppendOnly
from .people import Limit, User


class Person(models.Model):
    """One human being, who may be behind several accounts, of players or of staff."""

    legal_name = models.CharField(max_length=200)
    born_on = models.DateField(db_index=True)
    # The latest of any account that has been theirs.
    excluded_until = models.DateTimeField(null=True)


class Document(models.Model):
    """A passport or the like. Its number is never kept (see `ledger.people.documents`)."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="documents")
    digest = models.CharField(max_length=64, unique=True)
    ends_in = models.CharField(max_length=4)


class DocumentKey(models.Model):
    """The key of documents' hashes, encrypted once under each of the house's two keys."""

    copies = models.JSONField()


class Identity(models.Model):
    """Says which person an account is."""

    user = models.OneToOneField(User, models.PROTECT, related_name="identity")
    person = models.ForeignKey(Person, models.PROTECT, related_name="identities")
    # False for a second account that was refused. It still shares the person's exclusions.
    accepted = models.BooleanField(default=True)
    recorded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    recorded_at = models.DateTimeField()


class Exclusion(AppendOnly):
    """A break or a self-exclusion, as it was started or made longer. It runs from `at`."""

    class Kind(models.TextChoices):
        BREAK = "break"
        EXCLUSION = "exclusion"

    class Source(models.TextChoices):
        PLAYER = "player", "Set by the player"
        DESK = "desk", "Asked for at the desk"
        PERSON = "person", "From another account of the same person"
        # The first release kept no start, so `at` is the time of the upgrade.
        UPGRADE = "upgrade", "Already in force at the upgrade"

    player = models.ForeignKey(User, models.PROTECT, related_name="exclusions")
    kind = models.CharField(max_length=10, choices=Kind)
    at = models.DateTimeField(db_index=True)
    until = models.DateTimeField()
    source = models.CharField(max_length=10, choices=Source)
    recorded_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")


class LimitChange(AppendOnly):
    """A player's limit as it stood from `at`. With no amount, it was lifted."""

    player = models.ForeignKey(User, models.PROTECT, related_name="limit_changes")
    kind = models.CharField(max_length=10, choices=Limit.Kind)
    period = models.CharField(max_length=10, choices=Limit.Period)
    amount = models.BigIntegerField(null=True)
    at = models.DateTimeField(db_index=True)


class Note(AppendOnly):
    """What a member of staff wrote about a player, who never sees it."""

    player = models.ForeignKey(User, models.PROTECT, related_name="notes")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField()
    text = models.CharField(max_length=1000)

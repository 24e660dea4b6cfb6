"""Who is behind an account, and what the house keeps about them."""

from datetime import date
from typing import Any

from django.db import models

from ...controls.models import Request
from ...core.db.encryption import Decrypted, Keyring, Undecryptable
from ...core.models import AppendOnly
from .accounts import Limit, User


def birth_buckets(born_on: date) -> list[str]:
    """Return one byte of a keyed hash for each data key. Store the first, and search for all.

    It narrows a search, but too many dates share it for it to reveal one.
    """
    return [digest[:2] for digest in Keyring().digests(f"born:{born_on}")]


class Person(models.Model):
    """One human being, who may be behind several accounts, of players or of staff."""

    encrypted_legal_name = models.TextField()
    encrypted_born_on = models.TextField()
    birth_bucket = models.CharField(max_length=2, db_index=True)
    # The end of the longest exclusion of any account that has been theirs.
    excluded_until = models.DateTimeField(null=True)

    legal_name = Decrypted("legal name", str)
    born_on = Decrypted("date of birth", date.fromisoformat)

    def save(self, *args: Any, **options: Any) -> None:
        self.birth_bucket = birth_buckets(self.born_on)[0]
        super().save(*args, **options)

    @property
    def is_readable(self) -> bool:
        """False if the details were encrypted under a data key that is lost."""
        try:
            return bool(self.born_on)
        except Undecryptable:
            return False


class Document(models.Model):
    """A passport or the like. Its number is stored only as a keyed hash."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="documents")
    digest = models.CharField(max_length=64, unique=True)
    encrypted_ends_in = models.TextField()

    ends_in = Decrypted("document ending", str)


class Identity(models.Model):
    """Links an account to its person."""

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
        # Older data has no start time, so `at` is the time of the upgrade.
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


class Reset(Request):
    """A request to reset the password or the authenticator of an account with money in it."""

    class Credential(models.TextChoices):
        PASSWORD = "password"
        AUTHENTICATOR = "authenticator"

    handled_by = "ledger.users.resets.ResetApproval"

    player = models.ForeignKey(User, models.PROTECT, related_name="resets")
    credential = models.CharField(max_length=15, choices=Credential)

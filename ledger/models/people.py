import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any, ClassVar

from django.contrib.auth import models as auth
from django.db import models
from django.utils.functional import cached_property

from ..roles import STAFF, Role

_ROLE_NAMES = frozenset(Role)


def name_key(name: str) -> str:
    """The same for every way of writing one name. SQLite's own `lower` knows only ASCII."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name.strip()).casefold())


class Users(auth.UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(folded_name=name_key(username or ""))


class User(auth.AbstractUser):
    """A player or a member of staff, never both."""

    # Names are unique, signed in with and searched for by this.
    folded_name = models.CharField(max_length=450, unique=True, editable=False)
    is_practice = models.BooleanField("practice player", default=False)
    # Set while the password is one that a member of staff has seen.
    must_change_password = models.BooleanField(default=False)
    previous_login = models.DateTimeField(null=True, blank=True)
    suspended = models.BooleanField(default=False)
    break_until = models.DateTimeField(null=True, blank=True)
    excluded_until = models.DateTimeField(null=True, blank=True)
    reminder_minutes = models.PositiveIntegerField(default=60)

    objects: ClassVar[Users] = Users()

    def save(self, *args: Any, **options: Any) -> None:
        self.folded_name = name_key(self.username)
        super().save(*args, **options)

    @cached_property
    def roles(self) -> frozenset[Role]:
        return self.roles_from(self.groups.values_list("name", flat=True))

    def roles_from(self, group_names: Iterable[str]) -> frozenset[Role]:
        if self.is_superuser:
            return STAFF
        held = frozenset(Role(name) for name in group_names if name in _ROLE_NAMES)
        return held & STAFF if self.is_staff or held & STAFF else held

    @property
    def may(self) -> dict[str, bool]:
        """The roles, as a template reads them."""
        return {role.value: role in self.roles for role in Role}

    def barred(self, now: datetime) -> str:
        """Why this player may not put in money now, if there is a reason."""
        if self.suspended or not self.is_active:
            return "suspended"
        if self.excluded_until and now < self.excluded_until:
            return "excluded"
        return "on_break" if self.break_until and now < self.break_until else ""


class Token(models.Model):
    """A program's credential. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)


class Limit(models.Model):
    """A player's own limit on deposits or losses."""

    class Kind(models.TextChoices):
        DEPOSIT = "deposit"
        LOSS = "loss"

    class Period(models.TextChoices):
        DAY = "day"
        WEEK = "week"
        MONTH = "month"

    player = models.ForeignKey(User, models.CASCADE, related_name="limits")
    kind = models.CharField(max_length=10, choices=Kind)
    period = models.CharField(max_length=10, choices=Period)
    amount = models.BigIntegerField()
    # A loosening that may be confirmed from this time on. With no amount, it lifts the limit.
    pending_from = models.DateTimeField(null=True)
    pending_amount = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["player", "kind", "period"], name="one_limit_of_a_kind")
        ]

"""The staff's accounts: who holds which role, and who may sign in."""

from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q, QuerySet

from .. import oversight
from ..models import User
from ..refusals import Refusal
from ..roles import STAFF
from . import users


@transaction.atomic
def create_staff(
    actor: User | None, name: str, password: str, roles: Iterable[str], *, manager: bool = False
) -> User:
    """A manager holds every staff role, and looks after the staff's accounts."""
    roles = sorted(roles)
    seen = actor is not None
    staff = users.create(
        name, password, roles, is_staff=True, is_superuser=manager, must_change_password=seen
    )
    after = {"name": staff.username, "roles": roles, "manager": manager}
    oversight.log(actor, "create_staff", f"user:{staff.pk}", after=after)
    return staff


@transaction.atomic
def change_staff(
    manager: User, staff: User, roles: Iterable[str], is_active: bool, reason: str
) -> None:
    def standing() -> dict[str, object]:
        held = sorted(staff.groups.values_list("name", flat=True))
        return {"roles": held, "active": staff.is_active}

    if staff.pk == manager.pk and not is_active:
        raise Refusal("own_account", "You cannot disable your own account.")
    before = standing()
    staff.groups.set(Group.objects.filter(name__in=STAFF & set(roles)))
    staff.is_active = is_active
    staff.save(update_fields=["is_active"])
    oversight.log(manager, "change_staff", f"user:{staff.pk}", reason, before, standing())


def holding(roles: Iterable[str]) -> QuerySet[User]:
    """The active staff who hold any of these roles."""
    held = Q(groups__name__in=list(roles)) | Q(is_superuser=True)
    return User.objects.filter(held, is_active=True).distinct().order_by("username")

"""Which accounts are one person. Every two-person control and every threshold asks here."""

from collections.abc import Iterable

from django.db import transaction

from . import oversight, policy
from .models import Identity, LogLine, User
from .refusals import Forbidden, Refusal

# Whoever did either of the first two has seen the account's password, and may still hold it.
_MADE, _RESET, _CONFIRMED = "create_staff", "reset_credentials", "confirm_staff"


def are_different(one_id: int, other_id: int) -> bool:
    """Whether these two members of staff count as two people."""
    makers = policy.current().maker_is_same_person
    return _hands_on(one_id, makers).isdisjoint(_hands_on(other_id, makers))


def require_different(asker_id: int, approver_id: int, who: str = "supervisor") -> None:
    if asker_id == approver_id:
        raise Forbidden("own_request", f"Another {who} must approve what you asked for.")
    if not are_different(asker_id, approver_id):
        why = _why_one(User.objects.get(pk=asker_id), User.objects.get(pk=approver_id))
        raise Forbidden("own_request", f"{why} Another {who} must approve this.")


def accounts_of(player_id: int) -> list[int]:
    """The ids of all the players that are known to be this person, this one included."""
    return sorted(_same_person(player_id, user__is_staff=False))


def makers_of(staff_ids: Iterable[int]) -> dict[int, int]:
    """Who made or last reset each account, unless somebody else has confirmed it since."""
    subjects = {f"user:{pk}": pk for pk in staff_ids}
    lines = LogLine.objects.filter(subject__in=subjects, action__in=(_MADE, _RESET, _CONFIRMED))
    makers = {}
    for subject, action, actor in lines.order_by("pk").values_list("subject", "action", "actor"):
        if actor != subjects[subject]:
            makers[subjects[subject]] = None if action == _CONFIRMED else actor
    return {pk: maker for pk, maker in makers.items() if maker}


def unconfirmed(supervisor: User) -> list[tuple[User, User, bool]]:
    """Each active account with such a maker, that maker, and whether this one may confirm it."""
    staff, own = User.objects.filter(is_staff=True).in_bulk(), _hands_on(supervisor.pk, True)
    makers = makers_of(pk for pk in staff if staff[pk].is_active)
    behind = {maker: _hands_on(maker, True) for maker in set(makers.values())}
    return [
        (staff[pk], staff[maker], own.isdisjoint({pk, *behind[maker]}))
        for pk, maker in makers.items()
        if maker in staff
    ]


@transaction.atomic
def confirm(supervisor: User, staff: User, reason: str) -> None:
    """Vouch that somebody other than its maker holds an account."""
    reason = oversight.need_reason(reason)
    if not makers_of([staff.pk]):
        raise Refusal("already_decided", f"The account {staff} needs no confirming.")
    # Whatever the policy, or accounts could confirm each other before it was chosen.
    if _hands_on(supervisor.pk, True) & _hands_on(staff.pk, True):
        why = "Somebody else must confirm it."
        raise Forbidden("own_request", f"{_why_one(staff, supervisor)} {why}")
    change = {"confirmed": False}, {"confirmed": True}
    oversight.log(supervisor, _CONFIRMED, f"user:{staff.pk}", reason, *change)


def _why_one(other: User, you: User) -> str:
    if other.pk in _same_person(you.pk):
        return f"You and {other} are the same person."
    return (
        f"You and {other} count as one person: one account made or reset the other, or a third"
        " did both, and nobody else has confirmed it under Staff."
    )


def _hands_on(user_id: int, makers: bool) -> set[int]:
    """The accounts of everyone who may be at this one's keyboard."""
    found: set[int] = set()
    new = _same_person(user_id)
    while new:
        found |= new
        behind = makers_of(new).values() if makers else ()
        new = set().union(*map(_same_person, behind)) - found
    return found


def _same_person(user_id: int, **only: bool) -> set[int]:
    linked = Identity.objects.filter(person__identities__user=user_id, **only)
    return {user_id, *linked.values_list("user", flat=True)}

"""The house's policy, which a manager sets and other readers see."""

from typing import Any

from django.http import HttpResponse

from ...core.roles import READERS
from ...models import House, User
from ...users import staff
from ...web.access import SignedIn, allow
from ...web.fields import Reason
from ...web.forms import Action, EditForm, Question, editing, form_for, page_with_forms
from .. import policy
from ..api import HousePolicyChange

PolicyForm = form_for(HousePolicyChange, EditForm)


def _rows() -> list[tuple[policy.Control, str, str]]:
    """Each control, with its value and the recommended one in words."""
    now, advised = policy.values(), policy.recommended()
    return [(c, c.show(now[name]), c.show(advised[name])) for name, c in policy.CONTROLS.items()]


def _actions(manager: User) -> dict[str, Action]:
    def save(reason: str, **settings: Any) -> str:
        before = policy.values()
        staff.change_policy(manager, settings, reason)
        return "Nothing was changed." if policy.values() == before else "You changed the policy."

    def ask(reason: str) -> Question | None:
        changes = [f"{c.label}: {now} to {new}." for c, now, new in _rows() if now != new]
        text = f"Change {len(changes)} of the controls to the recommended values?"
        return Question(text, "Change them", " ".join(changes)) if changes else None

    return {
        "main": Action(PolicyForm, save, {"initial": policy.values()}),
        "recommended": Action(
            Reason, lambda reason: save(reason, **policy.recommended()), confirm=ask
        ),
    }


@allow(READERS)
def house_policy(request: SignedIn) -> HttpResponse:
    with editing(request, House.objects.all(), 1):
        actions = _actions(request.user) if request.user.is_superuser else {}
        return page_with_forms(request, "console/cage/policy.html", actions, {"controls": _rows()})

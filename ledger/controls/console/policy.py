"""The house's policy, which a manager sets and other readers see."""

from typing import Any

from django import forms
from django.http import HttpResponse

from ...core.roles import READERS
from ...models import House, User
from ...users import staff
from ...web.access import SignedIn, allow
from ...web.editing import EditForm, editing
from ...web.forms import Action, MoneyField, Question, ReasonForm, page_with_forms
from .. import policy


def _field(control: policy.Control, advised: int) -> forms.Field:
    advice = f"{control.meaning} Recommended: {control.show(advised)}."
    options: dict[str, Any] = {"label": control.label, "help_text": advice, "required": False}
    if control.kind == policy.MONEY:
        return MoneyField(control.least, **options)
    if control.kind == policy.NUMBER:
        return forms.IntegerField(min_value=control.least, max_value=control.most, **options)
    return forms.BooleanField(**options)


class PolicyForm(EditForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, initial=policy.values(), **options)
        for name, advised in policy.recommended().items():
            self.fields[name] = _field(policy.CONTROLS[name], advised)
        self.fields["reason"] = forms.CharField(label="Reason, for the log", max_length=500)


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
        "main": Action(PolicyForm, save),
        "recommended": Action(
            ReasonForm, lambda reason: save(reason, **policy.recommended()), confirm=ask
        ),
    }


@allow(READERS)
def house_policy(request: SignedIn) -> HttpResponse:
    with editing(request, House.objects.all(), 1):
        actions = _actions(request.user) if request.user.is_superuser else {}
        return page_with_forms(request, "console/cage/policy.html", actions, {"controls": _rows()})

"""What the lobby's and the console's forms share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from hashlib import sha256
from typing import Any, cast
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from ..controls import persons
from ..core.days import Period
from ..core.languages import current, say
from ..core.money import format_money, in_units, parse_money
from ..core.refusals import Forbidden, Invalid, Refusal
from ..core.tables import tables
from ..models import User
from ..users import authenticators

MOST_PRINTED = 5_000


class MoneyField(forms.CharField):
    """Typed in currency units, and cleaned to minor units."""

    show = staticmethod(format_money)

    def __init__(self, least: int = 1, **options: Any) -> None:
        widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
        super().__init__(widget=widget, **options)
        self.least = least

    def prepare_value(self, value: Any) -> Any:
        return current().number(f"{in_units(value):f}") if isinstance(value, int) else value

    def clean(self, value: Any) -> int | None:
        text = super().clean(value)
        try:
            return parse_money(text, least=self.least) if text else None
        except Invalid as refusal:
            raise forms.ValidationError(refusal.message) from None


def day_field(label: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    return forms.DateField(label=label, required=False, widget=widget, input_formats=["%Y-%m-%d"])


class Form(forms.Form):
    template_name = "parts/form.html"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


class KeyedForm(Form):
    """Its key is made when the page is drawn, so sending the page twice does its work once."""

    key = forms.RegexField(r"^[!-~]{1,100}$", widget=forms.HiddenInput, initial=lambda: uuid4().hex)

    def renew_key(self) -> None:
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["key"] = self["key"].initial


class ReasonForm(Form):
    reason = forms.CharField(label=_("Reason"), max_length=500)


class DaysForm(Form):
    first = day_field(_("From"))
    last = day_field(_("To"))

    def ends(self) -> tuple[date | None, date | None]:
        if self.is_bound and not self.is_valid():
            raise Invalid("bad_period", say("Write each day as 2026-01-31."))
        days = self.cleaned_data if self.is_bound else {}
        return days.get("first"), days.get("last")

    def period(self) -> Period:
        return Period(*self.ends())


@dataclass(frozen=True)
class Question:
    """Names what is about to be done. It is asked again if its `text` has changed by the answer,
    so what changes from moment to moment belongs in the `aside`."""

    text: str
    button: str
    aside: str = ""
    # For a self-approval, which is answered with a code from an authenticator.
    needs_code: bool = False
    error: str = ""

    @property
    def digest(self) -> str:
        return sha256(self.text.encode()).hexdigest()[:16]


@dataclass
class Action:
    """One form of a page. `do` takes its cleaned fields, and returns one of three things:
    a sentence to show after a redirect, a response, or extra context to show just this once.
    `confirm` takes the same fields, and may give a question to be answered first."""

    form: type[Form]
    do: Callable[..., str | HttpResponse | dict[str, Any]]
    options: dict[str, Any] = field(default_factory=dict)
    confirm: Callable[..., Question | None] | None = None


def page_with_forms(
    request: HttpRequest, template: str, actions: dict[str, Action], context: dict[str, Any]
) -> HttpResponse:
    """Each form is `forms.NAME` in the template, and is sent with a field `do` of NAME."""
    sent = request.POST.get("do", next(iter(actions), "")) if request.method == "POST" else None
    if sent is not None and sent not in actions:
        raise Forbidden("forbidden", say("Your role does not allow this."))

    def form_of(name: str, data: Any = None) -> Form:
        files = None if data is None else request.FILES
        return actions[name].form(data, files=files, auto_id=f"{name}-%s", **actions[name].options)

    shown = {name: form_of(name) for name in actions}
    if sent is not None:
        form = form_of(sent, request.POST)
        result = _carry_out(request, actions[sent], form)
        if isinstance(result, str):
            messages.success(request, result)
            return redirect(request.get_full_path())
        if isinstance(result, HttpResponse):
            return result
        if isinstance(result, dict):
            context = context | result
        else:
            shown[sent], context = form, context | {"question": result, "refused": sent}
    return render(request, template, context | {"forms": shown})


def _carry_out(
    request: HttpRequest, action: Action, form: Form
) -> str | HttpResponse | dict[str, Any] | Question | None:
    """A page asks to be questioned by sending `confirmed`, empty at first."""
    if not form.is_valid():
        return None
    try:
        if action.confirm and "confirmed" in request.POST:
            question = action.confirm(**form.cleaned_data)
            if question and request.POST["confirmed"] != question.digest:
                return question
        user, code = cast(User, request.user), request.POST.get("approval_code", "")
        return authenticators.approving(user, code, partial(action.do, **form.cleaned_data))
    except persons.CodeNeeded as needed:
        aside = "Nobody else can. It will be marked as self-approved on the close and in the pack."
        error = needed.message if isinstance(needed, authenticators.WrongApprovalCode) else ""
        return Question(f"Approve {needed.what} yourself?", "Approve", aside, True, error)
    except Refusal as refusal:
        advice = ""
        if refusal.code == "key_reused" and isinstance(form, KeyedForm):
            form.renew_key()
            advice = " Send the form again to make this one as well."
        form.add_error(None, refusal.message + advice)
        return None


def paged(request: HttpRequest, rows: QuerySet[Any], by: str, size: int = 25) -> dict[str, Any]:
    """Newest first, by a number that only grows, so that every page costs the same."""
    before = request.GET.get("before", "")
    if before.isdecimal():
        rows = rows.filter(**{f"{by}__lt": int(before[:15])})
    found = list(rows.order_by(f"-{by}")[: size + 1])
    older = getattr(found[size - 1], by) if len(found) > size else None
    return {"rows": found[:size], "older": older}


def movements(request: HttpRequest, entries: QuerySet[Any]) -> dict[str, Any]:
    """A page of a wallet's entries, for `parts/movements.html`. A page to print is long."""
    page = paged(request, entries, "sequence", MOST_PRINTED if "print" in request.GET else 25)
    names = tables().names({entry.transfer.table_id for entry in page["rows"]})
    for entry in page["rows"]:
        entry.table_name = names.get(entry.transfer.table_id)
    return page

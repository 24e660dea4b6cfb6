"""The day's close, on one page."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from ledger.core import clock
from ledger.core.days import ONE_DAY, calendar
from ledger.core.roles import READERS, Role
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, Form, Question, page_with_forms
from ledger.web.reports import wants_workbook, workbook

from ..close import sections, sign_off


class SignOffForm(Form):
    note = forms.CharField(max_length=500, required=False)
    digest = forms.CharField(max_length=64, required=False, widget=forms.HiddenInput)


@allow(READERS)
def day_close(request: SignedIn) -> HttpResponseBase:
    """Without a day, it is yesterday until that has been signed off, and then today."""
    today, unsigned = calendar().day_of(clock.now()), sign_off.unsigned(clock.now())
    if not (typed := request.GET.get("day")):
        day = today - ONE_DAY if today - ONE_DAY in unsigned else today
        return redirect(f"{reverse('admin:close')}?day={day}")
    close = sign_off.of(sign_off.day_from(typed), request.user)
    if wants_workbook(request.GET):
        return workbook(request.user, "close", close.day, sections.for_workbook(close))

    def sign(note: str, digest: str) -> HttpResponse | str:
        if digest not in ("", close.digest) and not close.signed:
            # Drawn afresh, or the form would send the old digest for ever.
            kept = f" Your note was: “{note}”" if note else ""
            messages.error(
                request, f"The close has changed, and was not signed. Read it again.{kept}"
            )
            return redirect(request.get_full_path())
        sign_off.sign(request.user, close.day, note, digest)
        return f"You signed off {close.day}."

    def confirm(note: str, digest: str) -> Question | None:
        if close.signed or digest != close.digest or (close.needs_note and not note):
            return None
        aside = "Its figures are kept as they are now, and sealed. This cannot be undone."
        return Question(f"Sign off {close.day:%A %-d %B %Y}?", "Sign off", aside)

    action = Action(SignOffForm, sign, {"initial": {"digest": close.digest}}, confirm)
    found = sections.of(close)
    context = {
        "close": close,
        "revenue": sum(row["revenue"] for row in close.figures["games"]),
        "deposited": sum(
            row["deposited"] for row in close.figures["payments"] if not row["practice"]
        ),
        "withdrawn": sum(
            row["withdrawn"] for row in close.figures["payments"] if not row["practice"]
        ),
        "agrees": all(tie["agrees"] for tie in close.figures["ties"]),
        "groups": [found[:3], found[3:5], found[5:]],
        "earlier": close.day - ONE_DAY,
        "later": close.day + ONE_DAY if close.day < today else None,
        "unsigned": [day for day in unsigned if day != close.day],
    }
    actions = {"sign": action} if Role.SUPERVISOR in request.user.roles else {}
    return page_with_forms(request, "console/reports/close.html", actions, context)

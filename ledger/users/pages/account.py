"""A user's own account: tokens, statement and limits."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from django_otp import user_has_device

from ...books import accounts
from ...cage.payments import pages as withdrawals
from ...controls import restrictions
from ...core import clock
from ...core.languages import say
from ...core.roles import EVERYONE, PLAYERS
from ...web.access import SignedIn, allow
from ...web.fields import Choice
from ...web.forms import (
    Action,
    DaysForm,
    Form,
    IdField,
    form_field,
    form_for,
    movements,
    page_with_forms,
)
from .. import exclusions, limits, sessions, tokens
from ..api.credentials import TokenName
from ..api.limits import NewLimit, Reminder, WhichLimit


class RevokeForm(Form):
    token_id = IdField()


class SessionForm(Form):
    session_id = IdField()


# For a player who makes no deposits here.
LossLimitForm = form_for(
    NewLimit, kind=form_field(Choice({"loss": _("Loss")}, label=_("Limit on")))
)


def _lengths(choices: dict[int, Any]) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label=_("For"), coerce=int, choices=choices)


class BreakForm(Form):
    days = _lengths({1: _("24 hours"), 7: _("A week"), 30: _("30 days"), 42: _("Six weeks")})
    sure = forms.BooleanField(label=_("I know that a break cannot be cut short"))


class ExclusionForm(Form):
    days = _lengths(
        {
            183: _("Six months"),
            365: _("A year"),
            1826: _("Five years"),
            exclusions.LONGEST_DAYS: pgettext_lazy("for how long", "Good"),
        }
    )
    sure = forms.BooleanField(label=_("I understand that nobody can undo this"))


@allow(EVERYONE)
def security(request: SignedIn) -> HttpResponse:
    user = request.user

    def revoke(token_id: int) -> str:
        tokens.revoke(user, token_id)
        return say("The token is revoked.")

    def end_session(session_id: int) -> str:
        sessions.end(user, session_id, request.session.session_key)
        return say("That session has ended.")

    def end_others() -> str:
        sessions.end_all(user, but=request.session.session_key)
        return say("Your other sessions have ended.")

    sessions.keep_listed(request)
    actions = {
        "token": Action(TokenName, lambda name: {"secret": tokens.issue(user, name)[1]}),
        "revoke": Action(RevokeForm, revoke),
        "end_session": Action(SessionForm, end_session),
        "end_others": Action(Form, end_others),
    }
    context = {
        "tokens": user.tokens.filter(revoked_at=None).order_by("pk"),
        "sessions": sessions.of(user, request.session.session_key),
        "has_authenticator": user.is_staff and user_has_device(user),
    }
    actions |= withdrawals.actions(user)
    context |= withdrawals.context(user)
    return page_with_forms(request, "account/security.html", actions, context)


@allow(PLAYERS)
def statement(request: SignedIn) -> HttpResponse:
    days = DaysForm(request.GET)
    opening, closing, entries = accounts.statement(request.user.pk, days.period())
    context = {"days": days, "opening": opening, "closing": closing, "moved": closing - opening}
    return render(request, "account/statement.html", context | movements(request, entries))


@allow(PLAYERS)
def safer_play(request: SignedIn) -> HttpResponse:
    user, now = request.user, clock.now()

    def away(exclude: bool, days: int, sure: bool) -> str:
        return exclusions.stay_away(user, days, exclude=exclude)

    limit_form = LossLimitForm if user.operator_id or settings.CASINO_PLAY_CHIPS else NewLimit
    reminder = {"initial": {"minutes": user.reminder_minutes}}
    actions = {
        "limit": Action(limit_form, partial(limits.set_limit, user)),
        "confirm": Action(WhichLimit, partial(limits.confirm_limit, user)),
        "cancel": Action(WhichLimit, partial(limits.cancel_change, user)),
        "pause": Action(BreakForm, partial(away, False)),
        "exclude": Action(ExclusionForm, partial(away, True)),
        "remind": Action(Reminder, partial(limits.set_reminder, user), reminder),
    }
    held = [
        (limit, max(limits.used(limit, now), 0)) for limit in user.limits.order_by("kind", "pk")
    ]
    context = {"limits": held, "now": now, "barred": partial(restrictions.notice, user)}
    return page_with_forms(request, "account/limits.html", actions, context)

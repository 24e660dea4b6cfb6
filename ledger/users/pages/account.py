"""A user's own account: sessions, tokens, authenticator, statement, limits and news."""

from functools import partial
from typing import Any

import django_otp
from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from django_otp import user_has_device

from ...books import accounts
from ...cage.corrections import corrections
from ...cage.payments import pages as withdrawals
from ...cage.payments.statement import Rows
from ...controls import holds, oversight, restrictions, reviews
from ...controls.restrictions import require_no_operator
from ...core import clock
from ...core.db import sql
from ...core.languages import say
from ...core.roles import EVERYONE, PLAYERS, Role
from ...core.tables import Entered, InLine, Seated, tables
from ...models import Alert, Authenticator, CorrectionLine, Debt, User
from ...web.access import SignedIn, allow, unfinished
from ...web.forms import Action, DaysForm, Form, ItemForm, form_for, page_with_forms, paged
from .. import authenticators, exclusions, limits, mail, sessions, users
from ..api.credentials import Code, Password, PasswordAndCode, TokenName
from ..api.me import NewLimit, Reminder, WhichLimit
from .sign_in import key_to_scan

# The device whose key this session may see, having given the password for it.
_BEGUN = "authenticator_begun"
_MOST_ANSWERS = 3
MOST_PRINTED = 5_000


# For a player who makes no deposits here.
LossLimitForm = form_for(
    NewLimit, kind=forms.ChoiceField(choices={"loss": _("Loss")}, label=_("Limit on"))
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

    def revoke(item: int) -> str:
        sessions.revoke_token(user, item)
        return say("The token is revoked.")

    def end_session(item: int) -> str:
        sessions.end(user, item, request.session.session_key)
        return say("That session has ended.")

    def end_others() -> str:
        sessions.end_all(user, but=request.session.session_key)
        return say("Your other sessions have ended.")

    sessions.keep_listed(request)
    actions = {
        "token": Action(TokenName, lambda name: {"secret": sessions.issue_token(user, name)[1]}),
        "revoke": Action(ItemForm, revoke),
        "end_session": Action(ItemForm, end_session),
        "end_others": Action(Form, end_others),
    }
    context = {
        "tokens": user.tokens.filter(revoked_at=None).order_by("pk"),
        "sessions": sessions.of(user, request.session.session_key),
        "has_mail": mail.is_on() or mail.address_of(user)[0],
        "has_authenticator": user.is_staff and user_has_device(user),
    }
    actions |= withdrawals.actions(user)
    context |= withdrawals.context(user)
    return page_with_forms(request, "account/security.html", actions, context)


@allow(PLAYERS)
def authenticator(request: SignedIn) -> HttpResponse:
    user, session = request.user, request.session

    def begin(password: str) -> str:
        users.require_password(request, user, password)
        session[_BEGUN] = authenticators.begin(user).pk
        return say("Your authenticator is not on yet. Finish setting it up below.")

    def confirm(code: str) -> dict[str, Any]:
        codes = authenticators.confirm(user, code, session.session_key)
        session.cycle_key()
        django_otp.login(request, Authenticator.objects.get(user=user))
        return {"codes": codes}

    def renew(password: str, code: str) -> dict[str, Any]:
        authenticators.require_password_and_code(request, user, password, code)
        return {"codes": authenticators.new_recovery_codes(user)}

    def turn_off(password: str, code: str) -> str:
        authenticators.require_password_and_code(request, user, password, code)
        authenticators.turn_off(user)
        return say("Your authenticator is off.")

    require_no_operator(user, "it has no password here")
    begun = Authenticator.objects.filter(user=user, confirmed=False, pk=session.get(_BEGUN)).first()
    actions = {
        "begin": Action(Password, begin),
        "confirm": Action(Code, confirm),
        "renew": Action(PasswordAndCode, renew),
        "off": Action(PasswordAndCode, turn_off),
    }
    context = key_to_scan(begun) if begun else {}
    return page_with_forms(request, "account/authenticator.html", actions, context)


@allow(PLAYERS)
def statement(request: SignedIn) -> HttpResponse:
    return render(request, "account/statement.html", statement_of(request, request.user))


def statement_of(request: SignedIn, player: User) -> dict[str, Any]:
    days = DaysForm(request.GET)
    opening, closing, entries = accounts.statement(player.pk, days.period())
    context = {"days": days, "opening": opening, "closing": closing, "moved": closing - opening}
    size = MOST_PRINTED if "print" in request.GET else 25
    rows = Rows(
        player.pk, entries, lambda of: paged(request, of, "sequence", size + 1)["rows"], size
    )
    page = paged(request, rows.entries, "sequence", size)
    names = tables().names({entry.transfer.table_id for entry in page["rows"]})
    for entry in page["rows"]:
        rows.merge(entry).table_name = names.get(entry.transfer.table_id)
    return context | page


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
    usage = [(each, max(limits.used(each, now), 0)) for each in user.limits.order_by("kind", "pk")]
    context = {"limits": usage, "now": now, "barred": partial(restrictions.notice, user)}
    return page_with_forms(request, "account/limits.html", actions, context)


class News:
    """What every page tells a player: where their chips are, whose turn it is, and any answers.

    Pages poll for it. Few players have a dispute or a correction, so a cheap query comes first.
    """

    def __init__(self, player: User) -> None:
        self.player = player

    @cached_property
    def seats(self) -> list[Seated]:
        return sorted(tables().seats_of(self.player), key=lambda seat: not seat.your_turn)

    def entries(self) -> list[Entered]:
        return tables().entries_of(self.player)

    def lines(self) -> list[InLine]:
        return tables().lines_of(self.player)

    def on_tables(self) -> int:
        return sum(seat.money for seat in self.seats)

    def answers(self) -> list[tuple[int | None, str]]:
        """Return each round that has an unread answer, with the outcome of its last dispute."""
        if not sql.exists(Alert, raised_by_id=self.player.pk):
            return []
        unread = oversight.unread_answers(self.player).order_by("-round_id", "pk")
        return list(dict(unread.values_list("round_id", "outcome")).items())[:_MOST_ANSWERS]

    @cached_property
    def owed(self) -> int:
        return self.player.debts.total() if sql.exists(Debt, player_id=self.player.pk) else 0

    @cached_property
    def taken(self) -> int:
        if not sql.exists(CorrectionLine, player_id=self.player.pk):
            return 0
        return -sum(corrections.unread_by(self.player).values_list("amount", flat=True))

    @cached_property
    def hold(self) -> str:
        """Say why their money cannot leave, whether that is a hold or a review."""
        if holds.on(self.player):
            return holds.notice(self.player)
        return review.message if (review := reviews.waiting(self.player)) else ""


def news_for_templates(request: HttpRequest) -> dict[str, Any]:
    """Give templates `news` for a player who has finished signing in. Its queries are lazy."""
    user = getattr(request, "user", None)
    if not (isinstance(user, User) and Role.PLAYER in user.roles):
        return {}
    return {} if unfinished(user, request.session) else {"news": News(user)}


@allow(PLAYERS)
def latest_news(request: SignedIn) -> HttpResponse:
    """Render only the news, for a page that polls. It leaves out the tables that the page shows.

    A table's page passes its id as `here`, and the page of several tables passes each as `open`.
    """
    here = request.GET.get("here", "")
    opened = [int(pk[:15]) for pk in request.GET.getlist("open") if pk.isdecimal()]
    context = {"here": int(here[:15]) if here.isdecimal() else 0, "opened": opened}
    return render(request, "parts/news.html", context)

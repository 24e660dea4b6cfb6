"""A cashier's pages, and a player as staff see them."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from ...books import accounts
from ...cage import new_accounts
from ...cage.corrections import adjustments
from ...cage.corrections.console import adjusting
from ...cage.payments import console as payouts
from ...cage.payments import unchecked, withdrawals
from ...controls import approvals, holds, restrictions
from ...controls.console import holds as hold_forms
from ...core.days import Period
from ...core.roles import CASHIERS, READERS, SUPERVISORS, Role
from ...core.tables import tables
from ...models import Cause, User, name_key
from ...web.access import SignedIn, allow
from ...web.columns import Column, Money
from ...web.fields import Reason
from ...web.forms import Action, DaysForm, KeyedForm, form_for, movements, page_with_forms
from ...web.listing import Listing, Term, one_of, to
from .. import lockouts, resets, users
from ..api.players import NewPlayer
from . import people

_HELD = Q(pk__in=holds.standing().values("player"))
NameForm = form_for(NewPlayer, KeyedForm)


@allow(CASHIERS)
def open_account(request: SignedIn) -> HttpResponse:
    def create(name: str, key: str) -> dict[str, Any]:
        made, password = new_accounts.open_account(request.user, name, key)
        return {"player": made, "password": password}

    return page_with_forms(
        request, "console/people/new_player.html", {"main": Action(NameForm, create)}, {}
    )


def _cashier_actions(request: SignedIn, person: Any) -> dict[str, Action]:
    staff = request.user

    def reset(reason: str) -> str | dict[str, Any]:
        if isinstance(outcome := resets.reset_password(staff, person, reason), str):
            return {"password": outcome, "resets": resets.unfinished(person)}
        sent = f"You sent {approvals.describe(outcome)} to a supervisor."
        return f"{sent} Once it is approved, reset the password again."

    return {
        **payouts.at_the_desk(request, person),
        **payouts.paying(request),
        "adjust": adjusting(staff, person),
        "reset": Action(Reason, reset),
    }


@allow(CASHIERS | READERS)
def player(request: SignedIn, player_id: int) -> HttpResponse:
    staff, person = request.user, users.find_player(player_id)

    def unlock(reason: str) -> str:
        lockouts.unlock(staff, person, reason)
        return f"You unlocked {person}."

    actions = _cashier_actions(request, person) if Role.CASHIER in staff.roles else {}
    if staff.roles & (CASHIERS | SUPERVISORS):
        actions |= payouts.putting_back(staff)
        actions["unlock"] = Action(Reason, unlock)
    if Role.SUPERVISOR in staff.roles:
        actions |= hold_forms.actions(staff, person)
    seats = tables().seats_of(person)
    context = {
        "player": person,
        "restrictions": restrictions.of(person),
        "causes": (causes := person.causes.select_related("placed_by")),
        "by_hand": [cause.restriction for cause in causes if cause.source == Cause.BY_HAND],
        **people.summary(person),
        "locked_until": lockouts.locked_until(person),
        "pending": adjustments.pending(person).select_related("asked_by"),
        "hold": (hold := holds.on(person)),
        "unchecked": (amount := unchecked.total(hold)) and unchecked.describe(amount),
        "cases": tables().cases_of(person),
        "withdrawals": withdrawals.still_open().filter(player=person),
        "resets": resets.unfinished(person),
        "seats": seats,
        "on_tables": sum(seat.chips for seat in seats),
        "limits": person.limits.order_by("kind", "pk"),
        **movements(request, accounts.statement(person.pk, Period()).entries),
    }
    return page_with_forms(request, "console/people/player.html", actions, context)


@allow(CASHIERS | READERS)
def statement(request: SignedIn, player_id: int) -> HttpResponse:
    person, days = users.find_player(player_id), DaysForm(request.GET)
    opening, closing, entries = accounts.statement(person.pk, days.period())
    context = {"days": days, "opening": opening, "closing": closing, "moved": closing - opening}
    context |= {"player": person, **movements(request, entries)}
    return render(request, "console/cage/statement.html", context)


class Players(Listing):
    model = User
    slug, heading, roles = "players", "Players", CASHIERS | READERS
    search_help_text = "Name or number"
    numbers = ("pk",)
    ordering = ("username",)
    list_filter = (one_of("funds", {"held": "Funds on hold"}, held=_HELD),)
    list_display = (
        Column("Player", "username", "username", link=to("admin:player")),
        Money("Wallet", "balance", "balance"),
        Column("Standing", "standing"),
        Column("Kind", lambda user: "practice" if user.is_practice else "person"),
        Column("Operator", "operator", "operator__name"),
    )

    def rows(self, reader: User) -> QuerySet[Any]:
        return users.players().select_related("operator")

    def prepare(self, rows: Iterable[Any]) -> None:
        found = restrictions.of_each([row.pk for row in rows])
        for row in rows:
            row.standing = restrictions.summary(found[row.pk])

    def matches(self, term: Term) -> Iterator[Q]:
        yield from super().matches(term)
        yield Q(folded_name=User.objects.key_for(term.text))
        yield Q(folded_name__contains=name_key(term.text))
        yield Q(external_id=term.text) | Q(operator__name__iexact=term.text)

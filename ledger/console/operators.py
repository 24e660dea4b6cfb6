"""Operators, and the calls to their wallets. Readers see them, and a manager changes them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse

from ..books import accounts
from ..cage import holds
from ..models import Operator, User, WalletCall
from ..operators import delivery, setup
from ..roles import READERS, Role
from ..web.access import SignedIn, allow
from ..web.columns import Column, Money, Number, Time
from ..web.editing import EditForm, editing
from ..web.forms import Action, Form, Question, ReasonForm, page_with_forms
from ..web.listing import Listing, name_tables, only, to
from ..web.searching import Term

SHOWN = 50


class Addresses(Form):
    wallet_url = forms.CharField(label="Wallet's URL", max_length=500)
    sites = forms.CharField(
        max_length=2000, help_text="Those that may frame its players' pages, with spaces between."
    )


class NewOperatorForm(Addresses):
    name = forms.CharField(max_length=setup.MAX_NAME)
    field_order = ("name",)


class AddressesForm(EditForm, Addresses):
    reason = forms.CharField(max_length=500)


class RotationForm(ReasonForm):
    hours = forms.IntegerField(
        label="Hours of overlap",
        min_value=0,
        max_value=30 * 24,
        initial=24,
        help_text="For this long the old ones work too. After a leak, give 0.",
    )


class RetryForm(Form):
    call = forms.IntegerField(min_value=1, max_value=10**15, required=False)


@allow(READERS)
def operators(request: SignedIn) -> HttpResponse:
    def add(name: str, wallet_url: str, sites: str) -> dict[str, Any]:
        return {"made": setup.add(request.user, name, wallet_url, sites.split())}

    pending = Count("calls", filter=Q(calls__status=WalletCall.Status.PENDING))
    context = {"operators": Operator.objects.annotate(pending=pending).order_by("name")}
    actions = {"main": Action(NewOperatorForm, add)} if request.user.is_superuser else {}
    return page_with_forms(request, "console/operators/operators.html", actions, context)


@allow(READERS)
def operator(request: SignedIn, operator_id: int) -> HttpResponse:
    user = request.user

    def retry(call: int | None) -> str:
        count = delivery.retry(user, found, call)
        return f"Sending {count} again now." if count else "Nothing was waiting to be sent again."

    # Only this form needs the row held: switching off goes on to lock tables.
    with editing(request, Operator.objects.all(), operator_id, do="addresses") as found:
        actions = _managers_actions(user, found) if user.is_superuser else {}
        if Role.SUPERVISOR in user.roles:
            actions["retry"] = Action(RetryForm, retry)
        pending = WalletCall.objects.pending().filter(operator=found)
        context = {
            "operator": found,
            "balance": -accounts.balance(accounts.operator(found.pk)),
            "players": found.players.count(),
            "old_keys": setup.live_keys().filter(operator=found).exclude(expires_at=None),
            "pending": pending.annotate(held=holds.stopped_calls())
            .select_related("player")
            .order_by("pk")[:SHOWN],
            "count": pending.count(),
        }
        return page_with_forms(request, "console/operators/operator.html", actions, context)


def _managers_actions(user: User, found: Operator) -> dict[str, Action]:
    def change(wallet_url: str, sites: str, reason: str) -> str:
        setup.change(user, found, wallet_url, sites.split(), reason)
        return "Saved."

    def rotate(hours: int, reason: str) -> dict[str, Any]:
        return {"made": setup.rotate(user, found, timedelta(hours=hours), reason)}

    def ask_rotation(hours: int, reason: str) -> Question:
        when = f"in {hours} h" if hours else "now"
        aside = "Until its wallet has the new secret, buy-ins will then fail and cash-outs wait."
        return Question(f"End the token and secret of {found} {when}?", "Rotate", aside)

    def switching(on: bool) -> Any:
        def do(reason: str) -> str:
            setup.switch(user, found, on, reason)
            return f"{found} is switched {'on' if on else 'off'}."

        return do

    def ask_off(reason: str) -> Question:
        aside = "Its players finish their rounds and are stood up. Their chips still reach it."
        return Question(f"Switch {found} off?", "Switch off", aside)

    initial = {"wallet_url": found.wallet_url, "sites": " ".join(found.sites)}
    return {
        "addresses": Action(AddressesForm, change, {"initial": initial}),
        "rotate": Action(RotationForm, rotate, confirm=ask_rotation),
        "off": Action(ReasonForm, switching(False), confirm=ask_off),
        "on": Action(ReasonForm, switching(True)),
    }


class WalletCalls(Listing):
    slug, heading, roles, dated_by = "wallet-calls", "Wallet calls", READERS, "created_at"
    search_help_text = "Either side's id, operator, player, table, amount or time"
    people, tables, numbers = ("player",), ("table_id",), ("round_id",)
    amounts, texts = ("amount",), ("operator__name",)
    list_filter = ("status", "type", only("player", "player"))
    list_select_related = ("operator", "player")
    list_display = (
        Time("Time", "created_at"),
        Column("Operator", "operator", "operator__name", link=to("admin:operator", "operator_id")),
        Column("Player", "player", link=to("admin:player", "player_id")),
        Column("Type", lambda call: call.get_type_display(), "type"),
        Money("Amount", "amount", "amount"),
        Column("Status", lambda call: call.get_status_display(), "status"),
        Column("Table", "table_name"),
        Number("Failures", "failures", "failures"),
        Column("Trouble", "trouble"),
        Column("Id", "uid"),
        Column("Wallet's reference", "reference"),
    )

    def prepare(self, rows: Iterable[Any]) -> None:
        name_tables(rows)

    def matches(self, term: Term) -> Iterator[Q]:
        yield from super().matches(term)
        yield Q(reference=term.text) | Q(player__external_id=term.text)
        with suppress(ValueError):
            yield Q(uid=UUID(term.text)) | Q(reverses__uid=UUID(term.text))

"""One queue of all that waits for a supervisor."""

from typing import Any

from django import forms
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpResponse

from ledger.books import accounts, house
from ledger.cage.corrections import adjustments, corrections, debts
from ledger.cage.corrections.console import approving_as_debt, ask_of_correction, ask_of_write_off
from ledger.cage.drawers import console as drawers
from ledger.controls import oversight, persons
from ledger.core.money import format_money, format_signed
from ledger.core.refusals import Missing, Refusal
from ledger.core.roles import DEALERS, SUPERVISORS
from ledger.models import Account, Adjustment, Alert, Correction, User, WriteOff
from ledger.users.staff import holding
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, Form, Question, page_with_forms

from .cards.dealing import replacing
from .integrity import cases, measures
from .models import Case, Replacement, VoidRequest, table_name
from .tables.staff import dealers, orders, voids

SHOWN = 50


class ItemForm(Form):
    item = forms.IntegerField(min_value=1, max_value=10**15)
    reason = forms.CharField(max_length=500, required=False)


class DecisionForm(ItemForm):
    approve = forms.BooleanField(required=False)


class AnswerForm(ItemForm):
    # How long the alert's message was on the page. More may be added to it.
    read = forms.IntegerField(required=False)
    outcome = forms.ChoiceField(choices=Alert.Outcome, required=False)


class SuccessorForm(ItemForm):
    dealer = forms.CharField(max_length=150)


def waiting() -> dict[str, QuerySet[Any]]:
    asked = VoidRequest.objects.filter(status=VoidRequest.Status.PENDING)
    pending = Adjustment.objects.filter(status=Adjustment.Status.PENDING, decided_by=None)
    wallet = Account.objects.filter(player=OuterRef("player"), kind="wallet").values("balance")
    alerts = Alert.objects.filter(resolved_at=None, case=None).select_related("raised_by")
    open_cases = cases.still_open().defer("findings")
    return {
        # Apart, so that no run of large wins can push a cheat off the page.
        "collusions": open_cases.filter(kind=Case.Kind.COLLUSION),
        "reviews": open_cases.exclude(kind=Case.Kind.COLLUSION),
        "voids": asked.select_related("round__table", "asked_by"),
        "replacements": replacing.waiting().select_related("round__table", "asked_by"),
        "adjustments": pending.select_related("player", "asked_by").annotate(held=Subquery(wallet)),
        **drawers.waiting(),
        "corrections": corrections.waiting(),
        "write_offs": debts.waiting(),
        "alerts": alerts.annotate(
            table_name=table_name("table_id"), likely=oversight.likely_outcome()
        ),
    }


@allow(SUPERVISORS)
def queue(request: SignedIn) -> HttpResponse:
    user = request.user

    def reassign(item: int, reason: str, dealer: str) -> str:
        table_id = _find(Alert.objects.filter(kind=dealers.ALERT), item, "alert").table_id
        order = orders.Order(user, reason, dealer=dealer, seen_dealer="")
        table = orders.act(table_id, "hand-over", order).public
        return f"You gave {table['name']} to {table['dealer']}."

    actions = {
        "void": _deciding(user, VoidRequest, voids, _ask_of_void),
        "replacement": _deciding(user, Replacement, replacing, _ask_of_replacement),
        "adjustment": _deciding(user, Adjustment, adjustments, _ask_of_adjustment),
        "correction": _deciding(user, Correction, corrections, ask_of_correction),
        "as_debt": approving_as_debt(user),
        "write_off": _deciding(user, WriteOff, debts, ask_of_write_off),
        "alert": Action(AnswerForm, lambda **sent: _answer(user, **sent)),
        "successor": Action(SuccessorForm, reassign),
        **drawers.queue_actions(user),
    }
    kinds = waiting()
    context = {name: items.order_by("pk")[:SHOWN] for name, items in kinds.items()}
    more = sum(max(items.count() - SHOWN, 0) for items in kinds.values())
    extra = {"more": more, "dealers": holding(DEALERS), "is_demo": house.current().is_demo}
    extra["self_approves"] = persons.may_self_approve(user)
    return page_with_forms(request, "console/queue/queue.html", actions, context | extra)


def _find(rows: QuerySet[Any], item: int, what: str) -> Any:
    if found := rows.filter(pk=item).first():
        return found
    raise Missing(what)


def _deciding(user: User, model: Any, subject: Any, ask: Any) -> Action:
    """`subject` is the module that can `decide` and `describe` such a request."""

    def confirm(item: int, approve: bool, reason: str) -> Question | None:
        found = _find(model.objects, item, "request")
        question: Question | None = ask(found) if approve and found.status == "pending" else None
        return question

    def do(item: int, approve: bool, reason: str) -> str:
        decided = subject.decide(user, item, approve, reason)
        if decided.decided_by != user:
            raise subject.already_decided(decided)
        return f"You {'approved' if approve else 'rejected'} {subject.describe(decided)}."

    return Action(DecisionForm, do, confirm=confirm)


def _ask_of_void(request: VoidRequest) -> Question:
    staked = format_money(accounts.balance(accounts.wagers(request.round.table_id)))
    names = ", ".join(seat["name"] for seat in request.round.seats)
    aside = f"It hands back the {staked} staked so far. In the round: {names}."
    return Question(f"Approve {voids.describe(request)}?", "Approve", aside)


def _ask_of_replacement(request: Replacement) -> Question:
    aside = f"{request.asked_by} asked: “{request.reason}”. The players will be told."
    return Question(f"Approve {replacing.describe(request)}?", "Approve", aside)


def _ask_of_adjustment(adjustment: Adjustment) -> Question:
    wallet = accounts.balance(accounts.wallet(adjustment.player_id))
    aside = f"{adjustment.asked_by} asked: “{adjustment.reason}”."
    operator = adjustment.player.operator
    aside += (
        f" It goes to {operator}." if operator else f" The wallet holds {format_money(wallet)}."
    )
    for other in adjustments.lately(adjustment.player, adjustment.amount).exclude(pk=adjustment.pk):
        aside += f" Another, of {format_signed(other.amount)}, is {other.status}."
    return Question(f"Approve {adjustments.describe(adjustment)}?", "Approve", aside)


def _answer(user: User, item: int, reason: str, read: int | None, outcome: str) -> str:
    alert = _find(Alert.objects.annotate(table_name=table_name("table_id")), item, "alert")
    about = f"round {alert.round_id}" if alert.round_id else alert.table_name or "the house"
    about = str(User.objects.get(pk=alert.about_user)) if alert.about_user else about
    if alert.resolved_at is None and read not in (None, len(alert.message)):
        raise Refusal("changed_meanwhile", f"More has been said about {about}. Read it first.")
    closed = measures.resolve_alert(user, item, reason, "" if alert.resolved_at else outcome)
    if (closed.resolved_by, closed.resolution) != (user, reason) or outcome not in (
        "",
        closed.outcome,
    ):
        first = f"{closed.resolved_by or 'The house'} had already closed the alert about {about}"
        raise Refusal("already_decided", f"{first}: “{closed.resolution}”. Yours was not saved.")
    ended = f" It was {closed.outcome}." if closed.outcome else ""
    return f"You closed the {alert.kind.replace('_', ' ')} alert about {about}.{ended}"

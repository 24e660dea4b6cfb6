"""The page that tells a player what corrections took from them, and lets them repay a debt."""

from django import forms
from django.http import HttpResponse

from ...core.languages import say
from ...core.money import show_money
from ...core.roles import PLAYERS
from ...web.access import SignedIn, allow
from ...web.forms import Action, IdField, KeyedForm, form_for, page_with_forms
from . import corrections, debts
from .api import Repayment

_SHOWN = 50
RepayForm = form_for(Repayment, KeyedForm, debt_id=IdField(widget=forms.HiddenInput))


@allow(PLAYERS)
def own_debts(request: SignedIn) -> HttpResponse:
    user = request.user

    def repay(debt_id: int, amount: int, key: str) -> str:
        if debts.repay(user, debt_id, amount, key).status == "posted":
            return say("You repaid {amount}.", amount=show_money(amount))
        return say("Your wallet has been asked for {amount}.", amount=show_money(amount))

    rows = []
    for debt in user.debts.with_sums().select_related("correction").order_by("-pk"):
        initial = {"debt_id": debt.pk, "amount": debt.due}
        rows.append((debt, debt.due and RepayForm(initial=initial, auto_id=f"debt-{debt.pk}-%s")))
    taken = list(corrections.taken_from(user).order_by("-correction__decided_at")[:_SHOWN])
    if taken:
        user.corrections_read_until = taken[0].correction.decided_at
        user.save(update_fields=["corrections_read_until"])
    reduced = user.withdrawals.filter(taken__gt=0).order_by("-pk")[:_SHOWN]
    context = {"rows": rows, "taken": taken, "reduced": reduced}
    actions = {"repay": Action(RepayForm, repay)}
    return page_with_forms(request, "account/debts.html", actions, context)

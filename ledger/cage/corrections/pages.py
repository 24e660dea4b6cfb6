"""What a player owes the house, and repaying it."""

from django import forms
from django.http import HttpResponse

from ...core.languages import say
from ...core.money import show_money
from ...core.roles import PLAYERS
from ...web.access import SignedIn, allow
from ...web.forms import Action, IdField, KeyedForm, form_for, page_with_forms
from . import debts
from .api import Repayment

RepayForm = form_for(Repayment, KeyedForm, debt_id=IdField(widget=forms.HiddenInput))


@allow(PLAYERS)
def own_debts(request: SignedIn) -> HttpResponse:
    user = request.user

    def repay(debt_id: int, amount: int, key: str) -> str:
        if debts.repay(user, debt_id, amount, key).status == "posted":
            return say("You repaid {amount}.", amount=show_money(amount))
        return say("Your wallet has been asked for {amount}.", amount=show_money(amount))

    rows = []
    for debt in debts.with_sums().filter(player=user).select_related("correction").order_by("-pk"):
        left = debt.outstanding - debt.collecting
        initial = {"debt_id": debt.pk, "amount": left}
        rows.append((debt, left and RepayForm(initial=initial, auto_id=f"debt-{debt.pk}-%s")))
    actions = {"repay": Action(RepayForm, repay)}
    return page_with_forms(request, "account/debts.html", actions, {"rows": rows})

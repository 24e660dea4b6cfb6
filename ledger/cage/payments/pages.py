"""The part of a player's account page where they ask for a withdrawal."""

from typing import Any

from django.conf import settings

from ...books import accounts
from ...controls import holds
from ...core.languages import mark, say
from ...core.money import show_money
from ...core.roles import Role
from ...models import User
from ...web.forms import Action, ItemForm, KeyedForm, Question, form_for
from . import withdrawals
from .api import NewWithdrawal

mark("There is no such withdrawal.")
mark("This account is with {operator}, so its money goes in and out there.")
ENDED_SHOWN = 3
WithdrawalForm = form_for(NewWithdrawal, KeyedForm)


def _withdraws_here(user: User) -> bool:
    return Role.PLAYER in user.roles and not (user.operator_id or settings.CASINO_PLAY_CHIPS)


def actions(user: User) -> dict[str, Action]:
    def ask(**sent: Any) -> str:
        amount = show_money(withdrawals.ask(user, **sent).asked_amount)
        return say("You asked to withdraw {amount}.", amount=amount)

    def ask_to_cancel(item: int) -> Question | None:
        if found := withdrawals.still_open().filter(player=user, pk=item).first():
            text = say("Cancel the withdrawal of {amount}?", amount=show_money(found.amount))
            return Question(text, say("Cancel the withdrawal"))
        return None

    def cancel(item: int) -> str:
        amount = show_money(withdrawals.cancel(user, item).amount)
        return say(
            "You cancelled the withdrawal, and {amount} went back to your wallet.", amount=amount
        )

    offered = {
        "withdraw": Action(WithdrawalForm, ask),
        "unwithdraw": Action(ItemForm, cancel, confirm=ask_to_cancel),
    }
    return offered if _withdraws_here(user) else {}


def context(user: User) -> dict[str, Any]:
    if not _withdraws_here(user):
        return {}
    ended = user.withdrawals.exclude(ended_at=None).order_by("-ended_at")[:ENDED_SHOWN]
    return {
        "wallet": accounts.balance(accounts.wallet(user.pk)),
        "may_cancel": withdrawals.may_cancel(user),
        "is_held": bool(holds.on(user)),
        "withdrawals": [*withdrawals.still_open().filter(player=user), *ended],
    }

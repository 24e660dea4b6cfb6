"""Operators' credit limits and settlements."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from ...core.db.snapshot import snapshot
from ...core.roles import READERS, SUPERVISORS
from ...models import Operator
from ...web.access import OPERATORS
from ...web.fields import Amount, Body, Choice, Paging, Reason, Text, page_of
from ...web.operations import PAGE, Call, operation
from .. import credit


class OperatorCredit(serializers.Serializer):
    operator = serializers.IntegerField()
    name = serializers.CharField()
    credit_limit = serializers.IntegerField()
    outstanding = serializers.IntegerField(
        help_text="Debits less credits less settlements. Below zero, the house owes the operator."
    )
    pending_debits = serializers.IntegerField(help_text="These count against the limit too.")
    available = serializers.IntegerField(help_text="The largest buy-in that the limit allows now.")


class NewCreditLimit(Reason):
    credit_limit = Amount(0, hint="Buy-ins that would make it owe more than this are refused.")


class NewSettlement(Body):
    direction = Choice(
        {
            credit.FROM_OPERATOR: "The operator paid the house",
            credit.TO_OPERATOR: "The house paid the operator",
        },
        label="Who paid",
        prompt="Choose",
    )
    amount = Amount()
    reference = Text(credit.MAX_REFERENCE, hint="Such as the bank's. The operator sees it.")


class SettlementRow(serializers.Serializer):
    id = serializers.IntegerField(help_text="That of its transfer in the books.")
    operator = serializers.IntegerField()
    at = serializers.DateTimeField()
    direction = serializers.ChoiceField(credit.DIRECTIONS)
    amount = serializers.IntegerField()
    reference = serializers.CharField()
    reverses = serializers.IntegerField(allow_null=True, help_text="The mistake that it undoes.")
    reversed_by = serializers.IntegerField(allow_null=True)


def _credit_of(operator: Operator) -> Any:
    with snapshot():
        found = credit.position(operator)
    named = {"operator": operator.pk, "name": operator.name, "available": found.available}
    return OperatorCredit(named | found._asdict()).data


@operation(OPERATORS, gives=OperatorCredit)
def get_own_credit(call: Call) -> Any:
    """Your credit limit, what you owe, and how much more your players may buy in for"""
    return _credit_of(call.operator)


@operation(READERS, gives=OperatorCredit(many=True))
def list_operators_credit(call: Call) -> Any:
    """Every operator's credit limit, and what it owes"""
    return [_credit_of(operator) for operator in Operator.objects.order_by("pk")]


@operation(SUPERVISORS, NewCreditLimit, OperatorCredit, warns=True)
def set_credit_limit(call: Call, operator_id: int) -> Any:
    """Change an operator's credit limit. For a manager only"""
    operator = get_object_or_404(Operator, pk=operator_id)
    credit.set_limit(call.user, operator, call.data["credit_limit"], call.data["reason"])
    call.warnings += credit.limit_cautions(operator, credit.position(operator))
    return _credit_of(operator)


@operation(READERS, Paging, page_of(SettlementRow))
def list_settlements(call: Call, operator_id: int) -> Any:
    """An operator's settlements, newest first"""
    every = credit.settlements(get_object_or_404(Operator, pk=operator_id).pk)
    before = call.data.get("before")
    found = [each for each in reversed(every) if before is None or each.id < before]
    following = found[PAGE - 1].id if len(found) > PAGE else None
    return {"results": [SettlementRow(each).data for each in found[:PAGE]], "next": following}


@operation(SUPERVISORS, NewSettlement, SettlementRow, status=201, keyed=True, warns=True)
def record_settlement(call: Call, operator_id: int) -> Any:
    """Record a payment between an operator and the house. For a manager only"""
    operator = get_object_or_404(Operator, pk=operator_id)
    made = credit.settle(call.user, operator, key=call.key, **call.data)
    call.warnings += credit.balance_cautions(operator, credit.position(operator))
    return SettlementRow(made).data


@operation(SUPERVISORS, Reason, SettlementRow, status=201, warns=True)
def reverse_settlement(call: Call, operator_id: int, settlement_id: int) -> Any:
    """Undo a mistaken settlement with an opposite one, once. For a manager only"""
    operator = get_object_or_404(Operator, pk=operator_id)
    reversal = credit.reverse(call.user, operator, settlement_id, call.data["reason"])
    call.warnings += credit.balance_cautions(operator, credit.position(operator))
    return SettlementRow(reversal).data

"""What an operator reconciles with: its players' rounds, and its statement."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from ledger.core import clock
from ledger.core.days import Period, calendar
from ledger.core.roles import READERS
from ledger.models import Operator
from ledger.operators import feeds
from ledger.operators.api.credit import SettlementRow
from ledger.operators.api.players import FeedQuery
from ledger.web.access import OPERATORS
from ledger.web.fields import page_of, query_id, shape
from ledger.web.operations import Call, operation
from ledger.web.reports import ReportDays, or_workbook, wants_workbook, workbook

from ...models import Wager
from ...tables.history import replays
from ..pack.operator_days import FIGURES
from ..reports import operators, revenue, sections


class RoundQuery(FeedQuery):
    round = query_id(help_text="Only the wagers of this round.")


class OperatorsWager(serializers.ModelSerializer):
    player = serializers.CharField(source="player.external_id")
    game = serializers.CharField(source="round.game")
    table = serializers.IntegerField(source="round.table_id")
    status = serializers.CharField(source="round.status", help_text="`finished` or `void`.")
    gaming_day = serializers.SerializerMethodField()
    replay = serializers.SerializerMethodField()

    class Meta:
        model = Wager
        exclude = ("id",)

    def get_gaming_day(self, wager: Wager) -> str:
        return str(calendar().day_of(wager.ended_at))

    def get_replay(self, wager: Wager) -> str:
        """A page of the round as this player saw it. It needs no sign-in, and lasts a week."""
        link = replays.sign(wager.round_id, wager.player_id, self.context["operator"])
        return str(self.context["request"].build_absolute_uri(f"{reverse('replay')}?link={link}"))


@operation(OPERATORS, RoundQuery, page_of(OperatorsWager))
def list_operators_rounds(call: Call) -> Any:
    """Your players' wagers in ended rounds, oldest first. `next` is null on an empty page"""
    rows = feeds.wagers(call.operator)
    if "player" in call.data:
        rows = rows.filter(player__in=call.operator.players.filter(external_id=call.data["player"]))
    if "round" in call.data:
        rows = rows.filter(round_id=call.data["round"])
    found, following = feeds.page(rows, call.data["after"])
    near = Wager.objects.filter(round__in={row.round_id for row in found})
    wagers = {(w.round_id, w.player_id): w for w in near.select_related("round", "player")}
    own = [wagers[row.round_id, row.player_id] for row in found]
    results = OperatorsWager(
        own, many=True, context={"request": call.request, "operator": call.operator}
    ).data
    return {"results": results, "next": following}


def _figures() -> dict[str, Any]:
    return {name: serializers.IntegerField(help_text=label) for name, label in FIGURES.items()}


_STATEMENT = shape(
    "OperatorStatement",
    operator=serializers.IntegerField(),
    name=serializers.CharField(),
    currency=serializers.CharField(),
    **{end: serializers.DateField() for end in ("from", "to")},
    **_figures(),
    days=serializers.ListField(
        child=shape("OperatorDay", day=serializers.DateField(), **_figures())
    ),
    settlements=SettlementRow(many=True),
)


def _statements(call: Call, chosen: Any, *, alone: bool = False) -> Any:
    days = revenue.recent(call.data.get("from"), call.data.get("to"), clock.now())
    found = operators.statements(chosen, *days)
    if wants_workbook(call.data):
        return workbook(call.user, "operators", Period(*days), sections.of_statements(found))
    for made in found:
        made["settlements"] = SettlementRow(made["settlements"], many=True).data
    return found[0] if alone else found


@operation(OPERATORS, ReportDays, or_workbook(_STATEMENT))
def get_own_statement(call: Call) -> Any:
    """Your statement for a period and for each of its gaming days. Default: the last seven

    `owed` is the period's debits less credits. `outstanding_close` is what is left to pay after all
    settlements. Above zero you owe the house, and below it the house owes you.
    """
    return _statements(call, Operator.objects.filter(pk=call.operator.pk), alone=True)


@operation(READERS, ReportDays, or_workbook(type(_STATEMENT)(many=True)))
def get_operator_statements(call: Call) -> Any:
    """Every operator's statement"""
    return _statements(call, Operator.objects.all())

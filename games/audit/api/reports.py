"""The API for reports, including the statement and rounds that an operator reconciles with."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from ledger.core import clock
from ledger.core.days import Period, calendar
from ledger.core.refusals import Forbidden, Missing
from ledger.core.roles import DEALERS, READERS, Role
from ledger.models import Operator, User
from ledger.operators import feeds
from ledger.operators.api import FeedQuery, SettlementRow
from ledger.web.access import OPERATORS
from ledger.web.fields import Text, page_of, query_id, shape
from ledger.web.operations import Call, operation
from ledger.web.reports import ReportDays, or_workbook, wants_workbook, workbook

from ...models import Wager
from ...tables.history import sign_replay_link
from ..pack.operator_days import FIGURES
from ..reports import operators, real_cards, returns, revenue, sections, voids


class Shift(ReportDays):
    dealer = Text(150, required=False, help_text="A username. Only supervisors may name others.")


def _days(call: Call, default: int = 7) -> Any:
    return revenue.recent(call.data.get("from"), call.data.get("to"), clock.now(), default)


@operation(READERS, ReportDays, or_workbook(dict))
def get_takings(call: Call) -> Any:
    """Revenue, money owed, large wins, voids and adjustments. Default: the last week

    `rounds` counts every finished round, and `played` leaves out those in which everyone passed.
    `house`, `commission` and `total` are of all play. `practice_house`, `practice_commission` and
    `practice` are practice players' parts of them, and `revenue` is `total` less `practice`.
    """
    report = revenue.report_for(call.user, *(days := _days(call)))
    if wants_workbook(call.data):
        return workbook(call.user, "revenue", Period(*days), sections.of_revenue(report))
    return vars(report)


@operation(READERS, ReportDays, or_workbook(dict))
def get_returns(call: Call) -> Any:
    """Each house game's actual return to player beside the exact one. Default: the last 90 days"""
    found = returns.returns(period := Period(*_days(call, returns.WATCHED_DAYS)))
    if wants_workbook(call.data):
        return workbook(call.user, "returns", period, sections.of_returns(found))
    return {"series": found}


@operation(DEALERS, Shift, or_workbook(dict))
def get_shift(call: Call) -> Any:
    """The rounds that a dealer dealt, tied to the ledger. Default: yours, today"""
    name = User.objects.key_for(call.data.get("dealer", call.user.username))
    dealer = User.objects.filter(folded_name=name, is_staff=True).first()
    if dealer != call.user and Role.SUPERVISOR not in call.user.roles:
        raise Forbidden("forbidden", "Only a supervisor may read another dealer's report.")
    if dealer is None:
        raise Missing("dealer")
    dealt = revenue.shift(dealer, period := Period(*_days(call, 1)))
    if wants_workbook(call.data):
        return workbook(call.user, "shift", period, sections.of_shift(dealt))
    return dealt


@operation(READERS, ReportDays, or_workbook(dict))
def get_card_report(call: Call) -> Any:
    """Each dealer's and table's real cards against chance. Default: the last 30 days"""
    found = real_cards.against_chance(period := Period(*_days(call, real_cards.WATCHED_DAYS)))
    if wants_workbook(call.data):
        return workbook(call.user, "cards", period, sections.of_cards(found))
    return {"results": found}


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
        link = sign_replay_link(wager.round_id, wager.player_id, self.context["operator"])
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
    days = _days(call)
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


def _net(meaning: str) -> serializers.IntegerField:
    return serializers.IntegerField(allow_null=True, help_text=meaning)


class VoidPlayer(serializers.Serializer):
    player = serializers.IntegerField()
    name = serializers.CharField()
    staked = serializers.IntegerField()
    would_have_paid = _net("Their net result had they stayed in. Null if unknown.")
    if_all_stayed = _net("The same, and at poker what checking and calling to the end gives.")
    if_all_timed_out = _net("Their net result had nobody made another move.")


class VoidRound(serializers.Serializer):
    round = serializers.IntegerField()
    table = serializers.IntegerField()
    table_name = serializers.CharField()
    game = serializers.CharField()
    ended_at = serializers.DateTimeField()
    dealer = serializers.CharField(allow_null=True)
    reason = serializers.CharField(allow_blank=True)
    asked_by = serializers.CharField(allow_null=True)
    approved_by = serializers.CharField(allow_null=True)
    staked = serializers.IntegerField()
    would_have_paid = _net("The total for all of its players.")
    unknown = serializers.ChoiceField(list(voids.WHY_UNKNOWN), allow_null=True)
    why_unknown = serializers.CharField(allow_null=True)
    players = VoidPlayer(many=True)


@operation(READERS, ReportDays, or_workbook(shape("VoidReport", results=VoidRound(many=True))))
def get_void_report(call: Call) -> Any:
    """What each void round would have paid, or why that is not known. Default: the last week"""
    found = voids.report(period := Period(*_days(call)))
    if wants_workbook(call.data):
        return workbook(call.user, "voids", period, sections.of_voids(found))
    return {"results": VoidRound(found, many=True).data}

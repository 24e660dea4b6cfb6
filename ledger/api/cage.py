"""Players' accounts and money, for cashiers, supervisors and an operator's own wallet system."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from ..cage import adjustments, cashier
from ..models import Adjustment, Entry, User
from ..money import MAX_AMOUNT
from ..people import lockouts, standing, users
from ..roles import CASHIERS, READERS, SUPERVISORS
from ..tables import tables
from ..web.fields import (
    MAX_ID,
    Body,
    Decision,
    Flag,
    Paging,
    Reason,
    Text,
    Whole,
    optional_text,
    page_of,
)
from ..web.operations import Call, operation, page


class PlayerSearch(Paging):
    name = Text(150, required=False, help_text="The whole name.")


class NewPlayer(Body):
    name = Text(users.MAX_NAME)


class Payment(Body):
    amount = Whole()
    reason = optional_text()


class Correction(Reason):
    reason = Text(500, help_text="What this player is told, and no other.")
    note = Text(500, default="", allow_blank=True, help_text="For staff alone.")
    amount = Whole(-MAX_AMOUNT, help_text="Positive gives to the wallet; negative takes from it.")
    round = Whole(most=MAX_ID, required=False, help_text="The ended round that this corrects.")


class Suspension(Reason):
    suspended = Flag()


class PlayerRow(serializers.ModelSerializer):
    name = serializers.CharField(source="username")
    balance = serializers.IntegerField()

    class Meta:
        model = User
        fields = (
            "id",
            "name",
            "balance",
            "is_practice",
            "suspended",
            "break_until",
            "excluded_until",
            "excluded_for_good",
        )


class TemporaryPassword(serializers.Serializer):
    id = serializers.IntegerField()
    password = serializers.CharField(help_text="Shown once. The player must change it.")


class Receipt(serializers.ModelSerializer):
    receipt = serializers.IntegerField(source="sequence")
    reference = serializers.SerializerMethodField()
    kind = serializers.CharField(source="transfer.kind")
    player = serializers.IntegerField(source="transfer.player_id")
    amount = serializers.IntegerField(source="transfer.amount")

    class Meta:
        model = Entry
        fields = ("receipt", "reference", "transfer", "kind", "player", "amount", "at")

    def get_reference(self, receipt: Entry) -> str:
        """Unlike the number, it is not issued again after a restore from backup."""
        return cashier.reference(receipt)


class AdjustmentRow(serializers.ModelSerializer):
    class Meta:
        model = Adjustment
        exclude = ("key",)


class PlayerDetail(PlayerRow):
    on_tables = serializers.SerializerMethodField()
    pending_adjustments = serializers.SerializerMethodField()
    locked_until = serializers.SerializerMethodField()

    class Meta:
        model = User
        fields = (*PlayerRow.Meta.fields, "on_tables", "pending_adjustments", "locked_until")

    def get_on_tables(self, player: User) -> int:
        """Their stacks, and their stakes in rounds that have not ended."""
        return sum(seat.chips for seat in tables().seats_of(player))

    @extend_schema_field(AdjustmentRow(many=True))
    def get_pending_adjustments(self, player: User) -> Any:
        return AdjustmentRow(adjustments.pending(player), many=True).data

    def get_locked_until(self, player: User) -> datetime | None:
        """Set while too many wrong passwords keep them from signing in."""
        return lockouts.locked_until(player)


@operation(CASHIERS | READERS, PlayerSearch, page_of(PlayerRow))
def list_players(call: Call) -> Any:
    """Players, with their wallets"""
    named = {"folded_name": User.objects.key_for(call.data["name"])} if "name" in call.data else {}
    return page(users.players().filter(**named), call.data, PlayerRow)


@operation(CASHIERS | READERS, gives=PlayerDetail)
def get_player(call: Call, player_id: int) -> Any:
    """One player, with their chips on tables and pending adjustments"""
    return PlayerDetail(users.find_player(player_id)).data


@operation(CASHIERS, NewPlayer, TemporaryPassword, status=201, keyed="optional")
def open_account(call: Call) -> Any:
    """Open a player's account. A name can be opened only once

    With an Idempotency-Key, the same name and key again give the same account and password.
    """
    player, password = cashier.open_account(call.user, call.data["name"], call.key)
    return {"id": player.pk, "password": password}


@operation(CASHIERS, Reason, TemporaryPassword)
def reset_password(call: Call, player_id: int) -> Any:
    """Reset the password of a player who is not seated"""
    password = standing.reset_password(call.user, users.find_player(player_id), **call.data)
    return {"id": player_id, "password": password}


@operation(CASHIERS, Payment, Receipt, keyed=True)
def deposit(call: Call, player_id: int) -> Any:
    """Take a deposit"""
    player = users.find_player(player_id)
    return Receipt(cashier.deposit(call.user, player, key=call.key, **call.data)).data


@operation(CASHIERS, Payment, Receipt, keyed=True)
def withdraw(call: Call, player_id: int) -> Any:
    """Pay a withdrawal"""
    player = users.find_player(player_id)
    return Receipt(cashier.withdraw(call.user, player, key=call.key, **call.data)).data


@operation(CASHIERS, Correction, AdjustmentRow, keyed=True)
def ask_adjustment(call: Call, player_id: int) -> Any:
    """Adjust a wallet. Above the house's threshold it waits for a supervisor"""
    data, player = call.data, users.find_player(player_id)
    asked = adjustments.ask(
        call.user, player, data["amount"], data["reason"], call.key, data.get("round"), data["note"]
    )
    return AdjustmentRow(asked).data


@operation(CASHIERS | READERS, Paging, page_of(AdjustmentRow))
def list_adjustments(call: Call) -> Any:
    """Adjustments"""
    return page(Adjustment.objects.all(), call.data, AdjustmentRow)


@operation(SUPERVISORS, Decision, AdjustmentRow)
def decide_adjustment(call: Call, adjustment_id: int) -> Any:
    """Approve or reject another person's adjustment"""
    return AdjustmentRow(adjustments.decide(call.user, adjustment_id, **call.data)).data


@operation(SUPERVISORS, Suspension, PlayerRow)
def suspend(call: Call, player_id: int) -> Any:
    """Suspend a player from the end of any round that they are in, or reinstate them"""
    standing.set_suspended(call.user, users.find_player(player_id), **call.data)
    return PlayerRow(users.find_player(player_id)).data


@operation(CASHIERS | SUPERVISORS, Reason, PlayerDetail)
def unlock(call: Call, player_id: int) -> Any:
    """Lift a lock-out for wrong passwords"""
    player = users.find_player(player_id)
    lockouts.unlock(call.user, player, **call.data)
    return PlayerDetail(player).data

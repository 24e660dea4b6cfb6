"""Private tables."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from ledger.core.roles import EVERYONE, PLAYERS, SUPERVISORS
from ledger.web.fields import Amount, Body, Flag, Reason, Text, Whole
from ledger.web.operations import Call, operation

from ...models import PrivatePolicy
from ...tables.api import shapes
from ...tables.engine.view import current_views
from ...tables.terms_form import PercentField
from .. import hosting, policy, private


class Policy(serializers.ModelSerializer):
    class Meta:
        model = PrivatePolicy
        fields = policy.SETTINGS


def _rate(label: str) -> Whole:
    return Whole(0, 1000, required=False, label=label, typed_as=PercentField)


class PolicyChange(Reason):
    allowed = Flag(required=False, label="Players may open private tables")
    min_stake = Amount(required=False, label="Minimum stake", hint="The big blind, or minimum bet.")
    max_stake = Amount(required=False, label="Maximum stake", hint="Any ante, blind or bet limit.")
    min_commission_bps = _rate("Minimum commission (%)")
    max_commission_bps = _rate("Maximum commission (%)")
    min_commission_cap = Amount(0, required=False, label="Lowest commission cap")
    tables_per_host = Whole(1, 20, required=False, label="Open tables for a host")
    empty_minutes = Whole(1, 1440, required=False, label="Minutes empty before closing")


class HostsChange(Body):
    game = serializers.ChoiceField(list(policy.games()), required=False)
    terms = serializers.DictField(
        required=False, help_text="Those left out stay, or for another game take its defaults."
    )
    capacity = Whole(most=99, required=False, label=_("Seats"))
    chat = Flag(required=False, label=_("Allow chat"))
    practice = Flag(required=False, label=_("Let practice players join"), help_text="In a demo.")


class NewPrivateTable(HostsChange):
    name = Text(40, label=_("Name of the table"))
    game = serializers.ChoiceField(list(policy.games()))


class Joining(Body):
    invitation = Text(500, help_text="The link, or its code.")


class Removal(Body):
    player = Text(150)
    removed = Flag(default=True, help_text="False lets them back.")


class GuestRow(serializers.Serializer):
    name = serializers.CharField()
    seated = serializers.BooleanField()
    removed = serializers.BooleanField(help_text="By you.")
    barred = serializers.BooleanField(help_text="By the staff.")


class Hosting(serializers.Serializer):
    table = serializers.IntegerField()
    invitation = serializers.URLField(help_text="Whoever has this link may join.")
    practice = serializers.BooleanField()
    guests = GuestRow(many=True)


def _hosting(call: Call, table_id: int) -> dict[str, Any]:
    table = hosting.hosted_by(call.user, table_id)
    link = f"{reverse('join')}?invitation={table.invitation.code}"
    return {
        "table": table_id,
        "invitation": call.request.build_absolute_uri(link),
        "practice": table.invitation.practice,
        "guests": hosting.guests(table),
    }


@operation(EVERYONE, gives=Policy)
def get_private_policy(call: Call) -> Any:
    """Whether players may open private tables, and within what bounds"""
    return Policy(policy.current()).data


@operation(SUPERVISORS, PolicyChange, Policy)
def change_private_policy(call: Call) -> Any:
    """Allow private tables, or change their bounds. It needs a manager"""
    return Policy(policy.change(call.user, call.data, call.data["reason"])).data


@operation(PLAYERS, NewPrivateTable, Hosting, status=201)
def open_private_table(call: Call) -> Any:
    """Open a private table, as its host. The same request again gives the same table"""
    return _hosting(call, private.open_table(call.user, call.data).pk)


@operation(PLAYERS, Joining, shapes.TableView)
def accept_invitation(call: Call) -> Any:
    """Become a private table's guest, who may watch it and sit at it"""
    table = private.accept(call.user, call.data["invitation"])
    return current_views(table.pk).json_for(call.user.pk)


@operation(PLAYERS, gives=Hosting)
def get_hosting(call: Call, table_id: int) -> Any:
    """Your private table's link and guests"""
    return _hosting(call, table_id)


@operation(PLAYERS, HostsChange, shapes.TableView)
def change_private_table(call: Call, table_id: int) -> Any:
    """Change your table's game, terms or settings

    A round in play is finished as it began. Seated players get the usual notice, and another game
    gets a newly committed deck.
    """
    return hosting.change(call.user, table_id, call.data).json_for(call.user.pk)


@operation(PLAYERS, Removal, Hosting)
def remove_guest(call: Call, table_id: int) -> Any:
    """Remove a player from your table, when any round that they are in has ended"""
    hosting.set_removed(call.user, table_id, call.data["player"], call.data["removed"])
    return _hosting(call, table_id)


@operation(PLAYERS, gives=Hosting)
def renew_invitation(call: Call, table_id: int) -> Any:
    """Make a new link. The old one stops working, and those who have used it stay"""
    hosting.renew_invitation(call.user, table_id)
    return _hosting(call, table_id)


@operation(PLAYERS, gives=shapes.TableView)
def close_private_table(call: Call, table_id: int) -> Any:
    """Close your table, when any round in play has ended"""
    return hosting.close(call.user, table_id).json_for(call.user.pk)

"""The lobby, waiting lists and bars."""

from typing import Any

from rest_framework import serializers

from ledger.core.money import MAX_AMOUNT
from ledger.core.roles import DEALERS, EVERYONE, PLAYERS, READERS
from ledger.web.fields import Body, Flag, Reason, Text, shape
from ledger.web.operations import Call, operation

from ...models import Bar
from ...rules.registry import GAMES
from ...tables.api import shapes
from .. import bars, listing, waiting_list

_STAKE = "The big blind, or else the minimum bet or ante."


def _number(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_AMOUNT, required=False, **options)


class LobbyQuery(serializers.Serializer):
    game = serializers.ChoiceField(list(GAMES), required=False)
    min_stake = _number(help_text=_STAKE)
    max_stake = _number()
    free = serializers.BooleanField(default=False, help_text="Only tables with a seat to take.")
    page = _number()


class Sitter(serializers.Serializer):
    seat = serializers.IntegerField()
    name = serializers.CharField()
    practice = serializers.BooleanField()


class LobbyCard(shapes.LobbyTable):
    stake = serializers.IntegerField(help_text=_STAKE)
    host = serializers.CharField(allow_null=True, help_text="Of a private table.")
    players = Sitter(many=True)
    average_pot = serializers.IntegerField(allow_null=True, help_text="Of about 20 poker rounds.")
    in_line = serializers.IntegerField()
    your_place = serializers.IntegerField(allow_null=True, help_text="In the waiting list, from 1.")
    held_until = serializers.DateTimeField(allow_null=True, help_text="A seat is held for you.")


class Waiting(Body):
    waiting = Flag()


class Barring(Reason):
    player = Text(150)
    barred = Flag(default=True, help_text="False lifts the bar, and a host's removal too.")


class BarRow(serializers.ModelSerializer):
    player = serializers.CharField(source="player.username")
    by = serializers.CharField(source="by.username")

    class Meta:
        model = Bar
        fields = ("player", "by", "by_host", "reason", "at")


_LOBBY = shape(
    "Lobby",
    yours=LobbyCard(many=True, help_text="Your private tables, and those that you wait for."),
    tables=LobbyCard(many=True),
    **{name: serializers.IntegerField() for name in ("count", "page", "pages")},
)


@operation(EVERYONE, LobbyQuery, _LOBBY)
def get_lobby(call: Call) -> Any:
    """The running tables, filtered and 24 to a page, with who sits where and the average pot"""
    return listing.seen_by(call.user.pk, listing.Wanted(**call.data))


@operation(PLAYERS, Waiting, shapes.TableView)
def wait_for_seat(call: Call, table_id: int) -> Any:
    """Join the table's waiting list, or leave it

    To join, you must be able to pay the minimum buy-in. When your place in the view's `waiting` has
    an `until`, a seat is reserved for you: `sit` by then.
    """
    act = waiting_list.join if call.data["waiting"] else waiting_list.leave
    return act(table_id, call.user).json_for(call.user.pk)


@operation(DEALERS | READERS, gives=BarRow(many=True))
def list_bars(call: Call, table_id: int) -> Any:
    """The players who are kept from this table"""
    return BarRow(bars.at(table_id), many=True).data


@operation(DEALERS, Barring, BarRow(many=True))
def bar_player(call: Call, table_id: int) -> Any:
    """Bar a player from this table, from the end of any round that they are in, or lift a bar"""
    act = bars.bar if call.data["barred"] else bars.lift
    act(call.user, table_id, bars.player_named(call.data["player"]), call.data["reason"])
    return BarRow(bars.at(table_id), many=True).data

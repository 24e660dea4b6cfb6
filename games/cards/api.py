"""Real cards: reading, burning and replacing them, and the readers that do it."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework import serializers

from ledger.controls import approvals
from ledger.core.refusals import Forbidden, Invalid
from ledger.core.roles import DEALERS, READERS, SUPERVISORS
from ledger.models import User
from ledger.web.drf import BearerToken, BearerTokenScheme
from ledger.web.fields import Body, Decision, Flag, Id, Reason, Text, Whole, shape
from ledger.web.operations import Call, list_operation, operation

from ..models import Replacement, Shoe, Source
from ..tables.api import shapes
from ..tables.api.dealing import VoidRow
from ..tables.engine.view import Views, current_views
from . import dealing, readers


class ShoeToken(BearerToken):
    """Accepted only by the route of a table's cards. Other tokens go on to the next class."""

    prefix = readers.SHOE_PREFIX

    def find(self, secret: str) -> tuple[Any, Any] | None:
        return (AnonymousUser(), shoe) if (shoe := readers.find_shoe(secret)) else None


class ShoeTokenScheme(BearerTokenScheme):
    target_class = ShoeToken
    name = "shoe"


class CardRead(Body):
    round = Id()
    position = Whole(0, 999, help_text="As in `round.next_card`.")
    card = Text(20, required=False, help_text="As in `As` or `10h`.")
    code = Text(64, required=False, help_text="In place of `card`: what a reader sent.")


class CardChange(CardRead, Reason):
    pass


class Burn(CardChange):
    exposed = Flag(default=False, help_text="Somebody saw it, so all are told which it is.")


class Named(Body):
    name = Text(40)


class NewShoe(Named):
    table = Id()


class CodeMap(Body):
    name = Text(40, label="Deck", hint="It replaces a map of this name.")
    csv = Text(20_000, trim_whitespace=False, help_text="With the columns `card` and `code`.")


class ReplacementRow(serializers.ModelSerializer):
    class Meta:
        model = Replacement
        fields = (*VoidRow.Meta.fields, "position")


class ShoeRow(serializers.ModelSerializer):
    token = serializers.CharField(required=False, help_text="Shown once, when it is made.")

    class Meta:
        model = Shoe
        fields = ("id", "table", "name", "created_at", "revoked_at", "token")


class CodeMapRow(serializers.Serializer):
    name = serializers.CharField()
    cards = serializers.IntegerField()
    names_its_cards = serializers.BooleanField(
        help_text="Its codes spell out their cards, so they count as typed."
    )


def _caller(call: Call, table_id: int) -> User | None:
    """Return the dealer who calls, or None if it is the table's own shoe."""
    shoe = call.request.auth
    if not isinstance(shoe, Shoe):
        return call.user
    if shoe.table_id != table_id:
        raise Forbidden("forbidden", "This shoe belongs to another table.")
    return None


def _read(call: Call, table_id: int) -> dealing.Read:
    data, dealer = call.data, _caller(call, table_id)
    if ("card" in data) == ("code" in data):
        raise Invalid("invalid", "Send either `card` or `code`.")
    if "code" in data:
        card, source = readers.identify(data["code"])
    else:
        card, source = readers.named_card(data["card"]), Source.TYPED
    return dealing.Read(
        data["round"], data["position"], card, source if dealer else Source.SHOE, dealer
    )


def _wanted(views: Views) -> dict[str, Any]:
    shown = views.public["round"]
    return {"round": shown and {"id": shown["id"], "next_card": shown["next_card"]}}


_ROUND = shape(
    "CardRound", id=serializers.IntegerField(), next_card=shapes.NextCard(allow_null=True)
)
_ROUND.allow_null = True


@operation(DEALERS, gives=shape("WantedCard", round=_ROUND), or_by=ShoeToken)
def get_wanted_card(call: Call, table_id: int) -> Any:
    """The card that the round is waiting for, if any. A shoe's token may ask too"""
    _caller(call, table_id)
    return _wanted(current_views(table_id))


@operation(DEALERS, CardRead, shapes.TableView, or_by=ShoeToken)
def deal_card(call: Call, table_id: int) -> Any:
    """Deal a real card

    The same card again for a position is harmless, and another gets a 409. A shoe's token may send
    it too, and is answered as by `GET`.
    """
    read = _read(call, table_id)
    views = dealing.deal_card(table_id, read)
    return views.json_for(read.dealer.pk) if read.dealer else _wanted(views)


@operation(DEALERS, Burn, shapes.TableView)
def burn_card(call: Call, table_id: int) -> Any:
    """Take an exposed or dropped card out of the round. `position` is that of the next card"""
    read = _read(call, table_id)
    views = dealing.burn_card(table_id, read, call.data["reason"], call.data["exposed"])
    return views.json_for(call.user.pk)


@operation(DEALERS, CardChange, ReplacementRow)
def ask_replacement(call: Call, table_id: int) -> Any:
    """Ask to replace a wrong card. It pauses the table until a supervisor decides"""
    read = _read(call, table_id)
    return ReplacementRow(dealing.ask_replacement(table_id, read, call.data["reason"])).data


@list_operation(DEALERS | READERS, ReplacementRow)
def list_replacements(call: Call) -> Any:
    """Requests to replace a card"""
    return Replacement.objects.all()


@operation(SUPERVISORS, Decision, ReplacementRow, approves=True)
def decide_replacement(call: Call, request_id: int) -> Any:
    """Approve or reject another person's request to replace a card"""
    return ReplacementRow(approvals.decide(Replacement, call.user, request_id, **call.data)).data


@operation(SUPERVISORS, gives=CodeMapRow(many=True))
def list_code_maps(call: Call) -> Any:
    """The code maps of the house's decks"""
    return readers.maps()


@operation(SUPERVISORS, CodeMap, CodeMapRow)
def save_code_map(call: Call) -> Any:
    """Save a deck's code map, in place of any of that name"""
    return readers.save_map(call.user, call.data["name"], call.data["csv"])


@operation(SUPERVISORS, Named, status=204)
def remove_code_map(call: Call) -> None:
    """Remove a code map"""
    readers.remove_map(call.user, call.data["name"])


@list_operation(SUPERVISORS, ShoeRow)
def list_shoes(call: Call) -> Any:
    """The shoes, including revoked ones"""
    return Shoe.objects.all()


@operation(SUPERVISORS, NewShoe, ShoeRow, status=201)
def add_shoe(call: Call) -> Any:
    """Make a token that is good for one table's cards, and for nothing else"""
    shoe, secret = readers.add_shoe(call.user, call.data["table"], call.data["name"])
    return {**ShoeRow(shoe).data, "token": secret}


@operation(SUPERVISORS, status=204)
def revoke_shoe(call: Call, shoe_id: int) -> None:
    """Revoke a shoe's token"""
    readers.revoke_shoe(call.user, shoe_id)

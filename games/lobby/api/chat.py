"""Talk at a table."""

from typing import Any

from rest_framework import serializers

from ledger.core.roles import DEALERS, EVERYONE, PLAYERS, READERS
from ledger.web.fields import Body, Flag, Paging, Text, optional_text, query_id, shape
from ledger.web.operations import Call, list_operation, operation

from ...models import ChatMessage
from .. import chat


class Message(serializers.ModelSerializer):
    name = serializers.CharField(source="author.username")
    staff = serializers.BooleanField(source="author.is_staff")

    class Meta:
        model = ChatMessage
        fields = ("id", "table", "name", "staff", "text", "at")


class Words(Body):
    text = Text(chat.LONGEST, help_text="Plain text. Show it as text, never as markup.")


class ChatReport(Body):
    reason = optional_text(200)


class Muting(Body):
    player = Text(150)
    muted = Flag()


class ChatQuery(Paging):
    table = query_id()
    author = query_id(help_text="The id of a player, or of a member of staff.")


def _names() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField())


@operation(EVERYONE, gives=shape("Chat", messages=Message(many=True), muted=_names()))
def get_chat(call: Call, table_id: int) -> Any:
    """The table's last 50 messages, oldest first, and the players whose messages you have muted

    A socket opened with `?chat=1` sends `{"type": "chat"}` whenever there is more to fetch.
    """
    messages = Message(chat.recent(call.user, table_id), many=True).data
    return {"messages": messages, "muted": chat.muted_by(call.user)}


@operation(PLAYERS | DEALERS, Words, Message, status=201)
def write_message(call: Call, table_id: int) -> Any:
    """Say something at the table. Spectators may not during a round"""
    return Message(chat.write(call.user, table_id, call.data["text"])).data


@operation(PLAYERS, ChatReport, shape("Reported", reported=serializers.BooleanField()))
def report_message(call: Call, table_id: int, message_id: int) -> Any:
    """Put a message before the supervisors"""
    chat.report(call.user, table_id, message_id, call.data["reason"])
    return {"reported": True}


@operation(PLAYERS, Muting, shape("Mutes", muted=_names()))
def mute_player(call: Call) -> Any:
    """Hide a player's messages from yourself at every table, or show them again"""
    chat.set_muted(call.user, call.data["player"], call.data["muted"])
    return {"muted": chat.muted_by(call.user)}


@list_operation(READERS, Message, ChatQuery)
def list_messages(call: Call) -> Any:
    """All that has been said at the tables"""
    return ChatMessage.objects.select_related("author")

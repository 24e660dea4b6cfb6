"""The person behind a player's account: their identity, exclusions and notes."""

from typing import Any

from django import forms
from rest_framework import serializers

from ...controls.api import RequestRow, accepted
from ...core.roles import READERS, SUPERVISORS
from ...models import Exclusion, Note, User
from ...web.fields import Body, Date, Flag, Reason, Text, Whole, optional_text
from ...web.operations import Call, list_operation, operation
from .. import exclusions, identities, resets, users
from ..identities import DESK, Details
from .players import PlayerRow

_FOR_THE_DESK: dict[str, Any] = {
    "required": False,
    "help_text": "Only for cashiers and supervisors.",
}


def _personal(most: int, **options: Any) -> Text:
    """Text that a shared browser must not remember."""
    widget = forms.TextInput({"autocomplete": "off", "spellcheck": "false"})
    return Text(most, widget=widget, **options)


class NewIdentity(Body):
    legal_name = _personal(identities.LONGEST_NAME)
    date_of_birth = Date()
    document = _personal(
        identities.LONGEST_DOCUMENT,
        label="Document number",
        hint="Only its last characters can be read again.",
    )
    reason = optional_text(
        label="Reason for a correction",
        hint="With a supervisor's reason, these details replace those on record.",
    )
    namesake = Flag(
        default=False,
        label="Not the person on record with this name and date of birth",
        help_text="A supervisor's word that this is not the person on record with the same name"
        " and date of birth.",
    )


class IdentityRow(serializers.Serializer):
    identified = serializers.BooleanField(help_text="False if none is recorded, or it was refused.")
    person = serializers.IntegerField(allow_null=True)
    other_accounts = serializers.ListField(child=serializers.IntegerField())
    recorded_by = serializers.IntegerField(required=False)
    recorded_at = serializers.DateTimeField(required=False)
    legal_name = serializers.CharField(**_FOR_THE_DESK)
    date_of_birth = serializers.DateField(**_FOR_THE_DESK)
    documents_end_in = serializers.ListField(child=serializers.CharField(), **_FOR_THE_DESK)


class DeskExclusion(Reason):
    reason = Text(500, label="How the player asked")
    days = Whole(most=exclusions.LONGEST_DAYS, help_text="The maximum is for good.")


class ExclusionRow(serializers.ModelSerializer):
    class Meta:
        model = Exclusion
        fields = ("id", "kind", "at", "until", "source", "recorded_by")


class NewNote(Body):
    text = Text(
        users.LONGEST_NOTE,
        label="Note",
        hint="For staff alone, and kept for good. Leave out documents' numbers.",
    )


class NoteRow(serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = ("id", "author", "at", "text")


def _identity_of(player: User, reader: User) -> Any:
    shown: dict[str, Any] = {"identified": False, "person": None, "other_accounts": []}
    if identity := identities.of(player):
        person = identity.person
        shown = {
            "identified": identity.accepted,
            "person": person.pk,
            "other_accounts": [each.pk for each in identities.other_accounts(player, person)],
            "recorded_by": identity.recorded_by_id,
            "recorded_at": identity.recorded_at,
        }
        if reader.roles & DESK and person.is_readable:
            shown["legal_name"], shown["date_of_birth"] = person.legal_name, person.born_on
            shown["documents_end_in"] = [each.ends_in for each in person.documents.order_by("pk")]
    return IdentityRow(shown).data


@operation(DESK | READERS, gives=IdentityRow)
def get_identity(call: Call, player_id: int) -> Any:
    """Who is behind an account, and their other accounts"""
    return _identity_of(users.find_player(player_id), call.user)


@operation(DESK, NewIdentity, IdentityRow, warns=True)
def record_identity(call: Call, player_id: int) -> Any:
    """Record who is behind an account, or add a document of theirs

    The house's policy may refuse it as `under_age` or `duplicate_person`. Either way, the account
    then shares that person's exclusions.
    """
    player, reason = users.find_player(player_id), call.data.pop("reason")
    details = Details(**call.data)
    call.warnings += identities.joining_cautions(identities.would_join(player, details))
    identities.record(call.user, player, details, reason)
    return _identity_of(player, call.user)


@list_operation(DESK | READERS, ExclusionRow)
def list_exclusions(call: Call, player_id: int) -> Any:
    """Each break and exclusion of a player, as it was started or made longer"""
    return users.find_player(player_id).exclusions.all()


@operation(DESK, DeskExclusion, PlayerRow, warns=True)
def record_exclusion(call: Call, player_id: int) -> Any:
    """Record an exclusion that a player asks for. It holds for the person, and cannot be undone"""
    player = users.find_player(player_id)
    exclusions.exclude_at_desk(call.user, player, **call.data)
    call.warnings += identities.exclusion_cautions(player)
    return PlayerRow(player).data


@list_operation(DESK | READERS, NoteRow)
def list_notes(call: Call, player_id: int) -> Any:
    """Staff's notes on a player"""
    return users.find_player(player_id).notes.all()


@operation(DESK, NewNote, NoteRow, status=201)
def add_note(call: Call, player_id: int) -> Any:
    """Add a note, which no player sees and nobody can change"""
    return NoteRow(users.add_note(call.user, users.find_player(player_id), **call.data)).data


@operation(SUPERVISORS, Reason, {204: None, 202: RequestRow}, status=204)
def reset_authenticator(call: Call, player_id: int) -> Any:
    """Turn off a player's lost authenticator. This ends their sessions and revokes their tokens

    A 202 means that the account has more than the approval threshold. The authenticator is then
    turned off when another supervisor approves.
    """
    request = resets.reset_authenticator(call.user, users.find_player(player_id), **call.data)
    return request and accepted(request)

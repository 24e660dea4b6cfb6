"""Tournaments. Play itself uses the tables' routes."""

from decimal import Decimal
from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DateTimeField, IntegerField

from ledger.core.money import MAX_AMOUNT
from ledger.core.roles import EVERYONE, PLAYERS, SUPERVISORS
from ledger.users import users
from ledger.web.drf import OperatorToken
from ledger.web.fields import (
    Amount,
    Body,
    Choice,
    Flag,
    Id,
    Paging,
    Reason,
    Text,
    Whole,
    optional_text,
)
from ledger.web.operations import Call, list_operation, operation

from ..lobby import policy, private_tournaments
from ..lobby.api import Joining
from ..models import Tournament
from ..rules.registry import GAMES
from ..tables.api.game_fields import TermsField
from . import cancelling, entries, organising, standings, structure
from .organising import MOST_ENTRANTS

# So that the largest field's pool is still an amount.
_MOST_PRICE = MAX_AMOUNT // MOST_ENTRANTS


def _optional(least: int, most: int, label: str, hint: str) -> Whole:
    return Whole(least, most, required=False, allow_null=True, label=label, hint=hint)


class NewTournament(Body):
    name = Text(30)
    game = Choice({key: game.title for key, game in GAMES.items()})
    buy_in = Amount(1, _MOST_PRICE, label="Buy-in", hint="What each entry adds to the prizes.")
    fee = Amount(
        0, _MOST_PRICE, required=False, allow_null=True, hint="On top. Default: 5% of the buy-in."
    )
    chips = _optional(1, 1_000_000, "Starting chips", "Default: 10,000.")
    seats = _optional(2, 99, "Seats at a table", "Default: the game's most.")
    entrants = _optional(
        2,
        MOST_ENTRANTS,
        "Entrants",
        "A sit-and-go's field (default: one table), or a scheduled one's largest.",
    )
    prizes = serializers.ListField(
        child=serializers.DecimalField(5, 2, min_value=Decimal("0.01"), max_value=Decimal(100)),
        required=False,
        min_length=1,
        max_length=MOST_ENTRANTS,
        help_text="Percentages, from first place down. Default: by the size of the field.",
    )
    starts_at = DateTimeField(
        required=False, allow_null=True, help_text="Leave it out for a sit-and-go."
    )
    min_entrants = _optional(
        2,
        MOST_ENTRANTS,
        "Minimum field",
        "With fewer at the starting time, it is cancelled. Default: 2.",
    )
    late_minutes = _optional(0, 600, "Minutes of late registration", "Default: none.")
    re_entries = _optional(0, 10, "Re-entries", "For each player, during late registration.")
    repeats = Choice(
        dict(Tournament.Repeats.choices),
        default=Tournament.Repeats.NEVER,
        hint="A sit-and-go can repeat always: another opens as each starts.",
    )
    speed = Choice(
        {
            name: f"{name.capitalize()}: {minutes}-minute levels"
            for name, minutes in structure.SPEEDS.items()
        },
        default="normal",
    )
    level_seconds = _optional(5, 7200, "Seconds in a level", "In place of the speed.")
    break_minutes = _optional(
        0,
        60,
        "Minutes in a break",
        "After each 55 minutes of play. Default: 5, or none in a sit-and-go.",
    )
    minutes = _optional(
        1,
        1440,
        "Minutes of play",
        "It then ends, and the most chips win. Default: to the last player.",
    )
    rounds = _optional(1, 500, "Rounds", "For a game against the house. Default: 20.")
    terms = TermsField(
        required=False,
        help_text="The game's terms at the first level. By default the stakes suit the chips.",
    )
    decide_seconds = _optional(3, 600, "Seconds to decide", "Default: 20.")
    gap_seconds = _optional(0, 600, "Seconds between rounds", "Default: 4.")


def _at_most(name: str, most: int) -> Whole:
    usual: Any = NewTournament().fields[name]
    return _optional(usual.min_value, most, usual.label, usual.help_text)


class NewPrivateTournament(NewTournament):
    game = Choice({key: _(game.title) for key, game in policy.games().items()}, label=_("Game"))
    entrants = _optional(2, private_tournaments.MOST_ENTRANTS, "Entrants", "As for any tournament.")
    practice = Flag(required=False, label=_("Let practice players join"), help_text="In a demo.")
    repeats = None  # type: ignore[assignment]
    # Guests cannot take their money out once it starts, so a host must not be able to drag it out.
    level_seconds = _at_most("level_seconds", 60 * structure.SPEEDS["slow"])
    break_minutes = _at_most("break_minutes", 10)
    late_minutes = _at_most("late_minutes", 120)
    decide_seconds = _at_most("decide_seconds", 60)
    gap_seconds = _at_most("gap_seconds", 15)


class Registration(Body):
    re_enter = Flag(default=False, help_text="Needed to pay again after going out.")


class TournamentPause(Body):
    paused = Flag()
    reason = optional_text()


class Disqualification(Reason):
    player = Id()


class TournamentSearch(Paging):
    status = serializers.ChoiceField(Tournament.Status.values, required=False)


class TournamentRow(serializers.Serializer):
    id = IntegerField()
    name = CharField()
    game = CharField()
    title = CharField()
    status = serializers.ChoiceField(Tournament.Status.values)
    buy_in = IntegerField()
    fee = IntegerField()
    chips = IntegerField()
    seats = IntegerField()
    entrants = IntegerField(help_text="The most entries that it takes.")
    min_entrants = IntegerField()
    entries = IntegerField()
    left = IntegerField(help_text="The players who are still in.")
    takes_entries = BooleanField()
    starts_at = DateTimeField(allow_null=True, help_text="Null for a sit-and-go.")
    started_at = DateTimeField(allow_null=True)
    ended_at = DateTimeField(allow_null=True)
    late_minutes = IntegerField()
    re_entries = IntegerField()
    minutes = IntegerField(allow_null=True)
    rounds = IntegerField(allow_null=True)
    repeats = serializers.ChoiceField(Tournament.Repeats.values)
    private = BooleanField()
    paused = BooleanField()
    cancel_reason = CharField(allow_blank=True)
    pool = IntegerField()
    payouts = serializers.ListField(child=IntegerField(), help_text="Each paid place's prize.")
    level = IntegerField()
    on_break = BooleanField()
    level_ends_at = DateTimeField(allow_null=True, help_text="Null while the clock is stopped.")
    entries_close_at = DateTimeField(
        allow_null=True, help_text="Set during late registration, while the clock runs."
    )

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return standings.summary(instance)


class TournamentLevel(serializers.Serializer):
    seconds = IntegerField()
    terms = TermsField(allow_null=True, help_text="Null for a break.")
    limits = CharField(allow_null=True)


class TournamentStanding(serializers.Serializer):
    player = IntegerField(allow_null=True, help_text="Null for an operator's token.")
    name = CharField()
    place = IntegerField(allow_null=True, help_text="Null while they are still in.")
    prize = IntegerField(help_text="What has been paid.")
    rank = IntegerField(help_text="Their place, or else their rank by chips.")
    chips = IntegerField(help_text="As their last round ended.")
    table = IntegerField(allow_null=True)
    disqualified = BooleanField()


class OwnStanding(TournamentStanding):
    may_re_enter = BooleanField()


class TournamentDetail(TournamentRow):
    terms = TermsField()
    levels = TournamentLevel(many=True)
    standings = TournamentStanding(many=True)
    you = OwnStanding(allow_null=True, help_text="The caller's latest entry.")


class HostedTournament(TournamentDetail):
    invitation = serializers.URLField(help_text="Whoever has this link may see it and register.")


class CancellationRow(serializers.Serializer):
    id = IntegerField(help_text="For `requests/cancellation/ID/decision/`.")
    status = CharField()


def _detail(call: Call, tournament_id: int) -> Any:
    return standings.detail(standings.find(call.user, tournament_id), call.user)


@list_operation(EVERYONE, TournamentRow, TournamentSearch, or_by=OperatorToken)
def list_tournaments(call: Call) -> Any:
    """Tournaments, newest first"""
    return standings.open_to(call.user)


@operation(SUPERVISORS, NewTournament, TournamentDetail, status=201, keyed="optional")
def create_tournament(call: Call) -> Any:
    """Create a tournament. It takes entries at once"""
    return _detail(call, organising.create(call.user, call.data, call.key).pk)


@operation(EVERYONE, gives=TournamentDetail, or_by=OperatorToken)
def get_tournament(call: Call, tournament_id: int) -> Any:
    """A tournament, with its structure, prizes and standings"""
    found = _detail(call, tournament_id)
    if call.operator:
        found["standings"] = [row | {"player": None} for row in found["standings"]]
    return found


@operation(PLAYERS, Registration, TournamentDetail, calls_wallet=True)
def register(call: Call, tournament_id: int) -> Any:
    """Pay the buy-in and the fee, and enter. Sending it again does nothing more"""
    standings.find(call.user, tournament_id)
    entries.register(tournament_id, call.user, **call.data)
    return _detail(call, tournament_id)


@operation(PLAYERS, gives=TournamentDetail)
def unregister(call: Call, tournament_id: int) -> Any:
    """Before the start, withdraw and get the buy-in and the fee back"""
    standings.find(call.user, tournament_id)
    entries.unregister(tournament_id, call.user)
    return _detail(call, tournament_id)


@operation(SUPERVISORS, TournamentPause, TournamentDetail)
def pause_tournament(call: Call, tournament_id: int) -> Any:
    """Pause or resume a tournament. Rounds in play finish, and the level clock stops"""
    organising.set_paused(call.user, tournament_id, **call.data)
    return _detail(call, tournament_id)


@operation(SUPERVISORS, Disqualification, TournamentDetail)
def disqualify(call: Call, tournament_id: int) -> Any:
    """Remove a player and their chips. They take the last place, and win nothing"""
    player = users.find_player(call.data["player"])
    organising.disqualify(call.user, tournament_id, player, call.data["reason"])
    return _detail(call, tournament_id)


@operation(SUPERVISORS, Reason, CancellationRow, status=202)
def ask_to_cancel_tournament(call: Call, tournament_id: int) -> Any:
    """Ask a second person to cancel a tournament. Players will read the reason

    Play goes on meanwhile. Asking again gives the request that is already waiting.
    """
    return CancellationRow(cancelling.ask(call.user, tournament_id, call.data["reason"])).data


@operation(SUPERVISORS, status=204)
def remove_tournament(call: Call, tournament_id: int) -> None:
    """Cancel a tournament that has no entrants. It needs no second person"""
    cancelling.remove(call.user, tournament_id)


def _hosted(call: Call, tournament_id: int) -> Any:
    link = private_tournaments.hosted_by(call.user, tournament_id).invitation.get_absolute_url()
    return _detail(call, tournament_id) | {"invitation": call.request.build_absolute_uri(link)}


@operation(PLAYERS, NewPrivateTournament, HostedTournament, status=201, keyed="optional")
def create_private_tournament(call: Call) -> Any:
    """Hold a private tournament, within the house's bounds. The host registers like any guest"""
    return _hosted(call, private_tournaments.create(call.user, call.data, call.key).pk)


@operation(PLAYERS, Joining, TournamentDetail)
def accept_tournament_invitation(call: Call) -> Any:
    """Become a private tournament's guest, who may watch it and register"""
    return _detail(call, private_tournaments.accept(call.user, call.data["invitation"]).pk)


@operation(PLAYERS, gives=HostedTournament)
def get_hosted_tournament(call: Call, tournament_id: int) -> Any:
    """Your private tournament, with its link"""
    return _hosted(call, tournament_id)


@operation(PLAYERS, gives=HostedTournament)
def renew_tournament_invitation(call: Call, tournament_id: int) -> Any:
    """Make a new link. The old one stops working, and those who have used it stay"""
    private_tournaments.renew_invitation(call.user, tournament_id)
    return _hosted(call, tournament_id)


@operation(PLAYERS, gives=HostedTournament)
def cancel_hosted_tournament(call: Call, tournament_id: int) -> Any:
    """Cancel your tournament before it starts. Every entry is refunded"""
    private_tournaments.cancel(call.user, tournament_id)
    return _hosted(call, tournament_id)

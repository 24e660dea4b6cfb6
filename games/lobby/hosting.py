"""What a host does at their private table. None of it touches a round in play."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from ledger.controls import oversight
from ledger.controls.restrictions import Activity, require_allowed
from ledger.core.languages import say
from ledger.core.models import get_or_missing
from ledger.core.refusals import Forbidden, Invalid, Refusal
from ledger.models import User

from ..models import Guest, Invitation, Seat, Table
from ..tables.engine import rounds, terms_notice
from ..tables.engine.locking import locked
from ..tables.engine.state import TableState
from ..tables.engine.terms_notice import Change
from ..tables.engine.view import Views
from . import bars, policy, private


def hosted_by(host: User, table_id: int) -> Table:
    table = get_or_missing(Table.objects.filter(pk=table_id, host__isnull=False), "table")
    if table.host_id != host.pk:
        raise Forbidden("not_host", say("Only the table's host may do this."))
    require_allowed(host, Activity.USE_PRIVATE_TABLE, table_id)
    return table


def guests(table: Table) -> list[dict[str, Any]]:
    """List all guests but the host. Staff make a guest `barred`, and the host makes one
    `removed`."""
    seated = set(table.seats.filter(left_at=None).values_list("player", flat=True))
    kept_out = set(table.bars.values_list("player", "by_host"))
    invited = table.guests.exclude(player=table.host_id).order_by("pk")
    return [
        {
            "name": name,
            "seated": pk in seated,
            "removed": (pk, True) in kept_out,
            "barred": (pk, False) in kept_out,
        }
        for pk, name in invited.values_list("player", "player__username")
    ]


def change(host: User, table_id: int, settings: Mapping[str, Any]) -> Views:
    """Change the table's game, terms or other settings. Any that are left out stay as they are."""
    hosted_by(host, table_id)
    with locked(table_id) as state:
        state.require(*private.RUNNING)
        table, before = state.table, private.facts(state.table)
        if settings.keys() & {"game", "terms", "capacity"}:
            _choose_game(state, settings)
        table.chat = settings.get("chat", table.chat)
        if "practice" in settings:
            Invitation.objects.filter(table=table).update(practice=private.wants_practice(settings))
        if after := {k: v for k, v in private.facts(table).items() if v != before[k]}:
            was = {name: before[name] for name in after}
            oversight.log(host, "change_private_table", f"table:{table_id}", "", was, after)
    return state.views


def _choose_game(state: TableState, settings: Mapping[str, Any]) -> None:
    table, old = state.table, state.rules
    another = settings.get("game", table.game) != table.game
    # A round in play keeps its deck, and commits the next one as it ends.
    new_deck = another and not state.live_round
    if new_deck:
        rounds.retire_deck(state)  # First, so that it is recorded under the old game.
    state.rules = new = private.set_game(table, policy.in_force(), settings)
    if any(seat.number > table.capacity for seat in state.seats):
        why = say("Somebody sits beyond seat {seat}, the last one.", seat=table.capacity)
        raise Refusal("seat_taken", why)
    if new_deck:
        rounds.replace_deck(state)
    was = old.terms
    news = [Change(k, now, was[k]) for k, now in new.terms.items() if was.get(k, now) != now]
    if another:
        terms_notice.change_game(table, old.key, new, news)
    elif news:
        terms_notice.add(table, news)
    if not state.seats:
        table.terms_notice = ""
    elif another or news:
        table.terms_changed_at = state.now


def set_removed(host: User, table_id: int, name: str, removed: bool) -> None:
    """Remove a guest after the round, or let them back. No invitation readmits a removed one."""
    hosted_by(host, table_id)
    invited = Guest.objects.filter(table=table_id).values("player")
    seated = Seat.objects.filter(table=table_id, left_at=None).values("player")
    player = bars.player_named(name, User.objects.filter(Q(pk__in=invited) | Q(pk__in=seated)))
    if player == host:
        raise Invalid("own_account", say("You cannot remove yourself."))
    (bars.bar if removed else bars.lift)(host, table_id, player)


def renew_invitation(host: User, table_id: int) -> None:
    """Replace the link. Guests who have already accepted the old one stay."""
    private.save_with_new_code(Invitation.objects.get(table=hosted_by(host, table_id)))


def close(host: User, table_id: int) -> Views:
    hosted_by(host, table_id)
    with locked(table_id) as state:
        if state.table.status in private.RUNNING and not state.table.closing:
            state.table.closing = True
            oversight.log(host, "close_private_table", f"table:{table_id}")
    return state.views

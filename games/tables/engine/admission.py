"""Who may see a table, and who may take part at it.

To all but its guests and the gaming staff, a private table is one that does not exist.
"""

from collections.abc import Collection
from itertools import takewhile

from django.db.models import Exists, OuterRef, Q, QuerySet

from ledger.core.db import sql
from ledger.core.languages import say
from ledger.core.refusals import Forbidden, Missing
from ledger.core.roles import DEALERS, READERS
from ledger.models import User

from ...models import Bar, Guest, Invitation, Seat, Separation, Table
from .state import TableState

_OVERSEERS = DEALERS | READERS


def open_to(user_id: int) -> QuerySet[Table]:
    """The tables that somebody may see without a role. One who is barred finishes their round."""
    own = {"table": OuterRef("pk"), "player": user_id}
    invited = Exists(Guest.objects.filter(**own)) & ~Exists(Bar.objects.filter(**own))
    seated = Exists(Seat.objects.filter(**own, left_at=None))
    return Table.objects.filter(Q(host=None) | invited | seated)


def _is_open_to(user_id: int, table_id: int) -> bool:
    """Most tables are public, and that is far quicker to ask."""
    public = sql.run("SELECT 1 FROM games_table WHERE id = %s AND host_id IS NULL", [table_id])
    return bool(public) or open_to(user_id).filter(pk=table_id).exists()


def require_sight(user: User, table_id: int) -> None:
    if not user.roles & _OVERSEERS:
        require_guest(user.pk, table_id)


def require_seat_or_sight(state: TableState, player_id: int) -> None:
    """From the rows that are loaded anyway, for those who sit there."""
    if state.table.host_id and not state.find_seat(player_id):
        require_guest(player_id, state.table.pk)


def require_guest(user_id: int, table_id: int) -> None:
    if not _is_open_to(user_id, table_id):
        if Guest.objects.filter(table=table_id, player=user_id).exists():
            _require_no_bar(user_id, table_id)
        raise Missing("table")


def may_watch(user_id: int, table_id: int) -> bool:
    if _is_open_to(user_id, table_id):
        return True
    return bool(User.objects.get(pk=user_id).roles & _OVERSEERS)


def shut_out(table_ids: Collection[int]) -> set[tuple[int, int]]:
    """Each of these private tables with each player who has lost the sight of it."""
    seated = Seat.objects.filter(table=OuterRef("table"), player=OuterRef("player"), left_at=None)
    bars = Bar.objects.filter(~Exists(seated), table__in=table_ids, table__host__isnull=False)
    return set(bars.values_list("table", "player"))


def require_unbarred(player_id: int, table_id: int) -> None:
    """Before more chips, or coming back: one who was parted from another cannot choose to stay."""
    _require_no_bar(player_id, table_id)
    _require_apart(player_id, Seat.objects.filter(table=table_id, left_at=None, leaving=False))


def _require_apart(player_id: int, seats: QuerySet[Seat], in_line: Collection[int] = ()) -> None:
    """The refusal says nothing of whom they are kept from, nor that they are."""
    pairs = Separation.objects.filter(Q(one=player_id) | Q(other=player_id))
    others = {each for pair in pairs.values_list("one", "other") for each in pair} - {player_id}
    if others and (others.intersection(in_line) or seats.filter(player__in=others).exists()):
        why = say("This table is not open to you just now. Choose another.")
        raise Forbidden("table_unavailable", why)


def _require_no_bar(player_id: int, table_id: int) -> None:
    if not sql.exists(Bar, table_id=table_id, player_id=player_id):
        return
    bars = Bar.objects.filter(table=table_id, player=player_id)
    by_host = set(bars.values_list("by_host", flat=True))
    if False in by_host:
        raise Forbidden("barred", say("The house has barred you from this table."))
    if by_host:
        raise Forbidden("barred", say("The host has removed you from this table."))


def require_welcome(table: Table, player: User) -> None:
    """Before a seat, a place in line or more chips. The caller holds the table's lock."""
    if table.host_id and not (player.is_practice and takes_practice_players(table)):
        require_guest(player.pk, table.pk)
    _require_no_bar(player.pk, table.pk)
    in_line = (place["player"] for place in table.waiting or ())
    ahead = list(takewhile(lambda other: other != player.pk, in_line))
    _require_apart(player.pk, table.seats.filter(left_at=None), ahead)


def takes_practice_players(table: Table) -> bool:
    return not table.host_id or Invitation.objects.filter(table=table, practice=True).exists()

"""Reads a table's rows. Every move does, so it takes one prepared statement."""

from functools import cache
from typing import NamedTuple

import orjson
from django.db import connection

from ledger.core.db import sql
from ledger.core.db.sql import Columns
from ledger.core.refusals import Missing
from ledger.models import User

from ...cards.vault import CardKeyMissing
from ...models import Round, Seat, Table
from .steps import Played, played, with_secrets

_TABLE = Columns(Table, "t")
_ROUND = Columns(Round, "r")
_SEAT = Columns(Seat, "s")
_DEALER = Columns(User, "d", "username")
_STANDING = "is_active", "suspended", "break_until", "excluded_until"
_OPERATOR = "operator", "operator_barred", "operator_off"
_PLAYER = Columns(User, "p", "username", "is_practice", *_STANDING, *_OPERATOR)
_SEATS = (
    "games_seat s JOIN ledger_user p ON p.id = s.player_id"
    " JOIN ledger_account a ON a.id = s.account_id WHERE s.table_id = t.id AND s.left_at IS NULL"
)
# Many rows as one JSON text, in no set order.
_PACKED = {
    "postgresql": "SELECT json_agg(json_build_array({}))::text FROM {}",
    "sqlite": "SELECT json_group_array(json_array({})) FROM {}",
}
_STEP = {
    "postgresql": """number, encode(hidden, 'hex'), prompt, move, "by", events""",
    "sqlite": 'number, hex(hidden), prompt, json(move), "by", json(events)',
}


class Loaded(NamedTuple):
    # With its dealer and its round.
    table: Table
    # That round's, as they were stored.
    steps: list[Played]
    # This process has no key to some of their secrets.
    key_missing: bool
    # Those that are taken, in order, each with its player and beside its chips.
    seats: list[tuple[Seat, int]]


def load_table(table_id: int, *, lock: bool) -> Loaded:
    found = sql.run(_table_text(connection.vendor, lock), [table_id])
    if not found:
        raise Missing("table")
    *row, steps, seats, newest_version = found[0]
    table, dealer = _TABLE.take(row), _DEALER.take(row)
    if table.version != newest_version:
        # These rows are from before the wait for the lock, and its holder changed them.
        return load_table(table_id, lock=False)
    if table.dealer_id:
        table.dealer = dealer
    if table.round_id:
        table.round = _ROUND.take(row)
    return Loaded(table, *_opened(table.round_id or 0, steps), _seated(seats))


def load_round(round_id: int) -> Round | None:
    """Each of its players asks for its proof as it ends."""
    found = sql.run(f"SELECT {_ROUND.sql} FROM games_round r WHERE r.id = %s", [round_id])
    return _ROUND.take(list(found[0])) if found else None


def _opened(round_id: int, packed: str | None) -> tuple[list[Played], bool]:
    steps, key_missing = [], False
    for number, hidden, *columns in sorted(orjson.loads(packed or "[]")):
        step = played(*columns)
        try:
            if hidden:
                step = with_secrets(step, bytes.fromhex(hidden), round_id, number)
        except CardKeyMissing:
            key_missing = True
        steps.append(step)
    return steps, key_missing


def _seated(seats: str | None) -> list[tuple[Seat, int]]:
    taken = []
    for _, chips, has_loss_limit, *row in sorted(orjson.loads(seats or "[]")):
        seat = _SEAT.take(row)
        seat.has_loss_limit = bool(has_loss_limit)
        seat.player = _PLAYER.take(row)
        taken.append((seat, chips))
    return taken


@cache
def _table_text(vendor: str, lock: bool) -> str:
    # Only the locking read sees what was committed while it waited.
    newest = "SELECT version FROM games_table WHERE id = t.id FOR NO KEY UPDATE"
    version = f"({newest})" if lock and vendor == "postgresql" else "t.version"
    steps = _PACKED[vendor].format(_STEP[vendor], "games_step WHERE round_id = r.id")
    limited = "EXISTS (SELECT 1 FROM ledger_limit WHERE player_id = p.id AND kind = 'loss')"
    seat = f"s.number, a.balance, {limited}, {_SEAT.sql}, {_PLAYER.sql}"
    seats = _PACKED[vendor].format(seat, _SEATS)
    return (
        f"SELECT {_TABLE.sql}, {_DEALER.sql}, {_ROUND.sql}, ({steps}), ({seats}), {version}"
        " FROM games_table t LEFT JOIN ledger_user d ON d.id = t.dealer_id"
        " LEFT JOIN games_round r ON r.id = t.round_id WHERE t.id = %s"
    )

"""Holds each name in a pack to its id. An entry's hash covers only the id."""

import json
from collections.abc import Sequence
from typing import Any

from ledger.books.chain import BooksFault

from . import format
from .reader import Pack

# The actions that log a new account's name.
_OPENINGS = ("open_account", "create_staff")


class Names:
    """Accounts are never renamed, so an id has one name wherever it stands, and a name one id."""

    def __init__(self) -> None:
        self.by_id: dict[str, str] = {}
        self._ids: dict[str, str] = {}

    def note(self, user_id: str, name: str, where: str) -> None:
        if self.by_id.get(user_id) == name or not (user_id or name):
            return
        if not (user_id and name):
            raise BooksFault(f"{where} has a name without an id, or an id without a name")
        if (known := self.by_id.setdefault(user_id, name)) != name:
            raise BooksFault(f"user {user_id} is {name!r} in {where}, but {known!r} elsewhere")
        if (other := self._ids.setdefault(name, user_id)) != user_id:
            raise BooksFault(f"{name!r} is user {user_id} in {where}, but user {other} elsewhere")

    def note_balance(self, row: Sequence[str], where: str) -> None:
        kind, *ids = row[0].split(":")
        self.note(ids[-1] if kind in ("wallet", "seat", "payable") else "", row[1], where)

    def note_entry(self, row: Sequence[str], where: str) -> None:
        player_id, actor_id, *_, player, actor = row[11:]
        self.note(player_id, player, where)
        self.note(actor_id, actor, where)

    def note_round(self, line: dict[str, Any], where: str) -> None:
        for seat in line["seats"]:
            self.note(str(seat["player"]), seat["name"], where)
        for read in line.get("by_hand", ()):
            self.note(str(read["dealer"]), read["dealer_name"], where)
            self.note(str(read.get("approved_by", "")), read.get("approver_name", ""), where)

    def note_log_line(self, row: Sequence[str], where: str) -> None:
        _, _, actor_id, actor, action, subject, *_, after = row
        self.note(actor_id, actor, where)
        if action in _OPENINGS:
            self.note(subject.removeprefix("user:"), json.loads(after)["name"], where)

    def note_pack(self, pack: Pack, where: str) -> None:
        """Its rounds add nothing: each of their players has an account."""
        for name, note in (
            (format.BALANCES, self.note_balance),
            (format.EARLIER_ENTRIES, self.note_entry),
            (format.ENTRIES, self.note_entry),
            (format.STAFF_LOG, self.note_log_line),
        ):
            for row in pack.rows(name):
                note(row, where)

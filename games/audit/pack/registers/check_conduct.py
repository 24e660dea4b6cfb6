"""Checks that nobody played who was excluded or was staff, and that holds held.

These are faults of the house, not of its books. So they are raised last, of a pack that is
otherwise sound.
"""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from ledger.books.chain import BooksFault, Link, utc_text

from .. import format
from ..names import Names
from ..reader import Pack
from .reading import read

# A table may start a round while a seated player's exclusion is being committed.
SEATED_GRACE = timedelta(seconds=5)
# How far apart the house's clocks may be.
SKEW = timedelta(seconds=1)
_BY_STAFF = ("deposit", "withdrawal", "variance")
_STOPPED_BY_A_HOLD = ("withdrawal", "buy_in")
_NEVER = "9"


def _moved(at: str, by: timedelta) -> str:
    return utc_text(format.moment(at) + by)


class ConductCheck:
    def __init__(self, pack: Pack, names: Names) -> None:
        self.first_fault, self.faults = "", 0
        self.exclusions: dict[int, list[Any]] = defaultdict(list)
        for row in read(pack, format.EXCLUSIONS, names):
            self.exclusions[row.player_id].append(row)
        # When each of those players last bought in.
        self.bought_in: dict[int, str] = {}
        self.holds: dict[int | None, dict[int, list[str]]] = defaultdict(dict)
        for row in read(pack, format.HOLDS, names):
            if row.event == "placed":
                self.holds[row.player_id][row.id] = [_moved(row.at, SKEW), _NEVER]
            else:
                self.holds[row.player_id][row.id][1] = _moved(row.at, -SKEW)
        for _ in read(pack, format.LIMITS, names):
            pass
        people = list(read(pack, format.PEOPLE, names))
        self.staff = {row.user_id for row in people if row.staff_since}
        self.person_of = {row.user_id: row.person for row in people if row.person}
        self.spells: dict[int, list[Any]] = defaultdict(list)
        for row in people:
            if row.person and row.staff_since:
                self.spells[row.person].append(row)

    def note(self, link: Link) -> None:
        if link.amount < 0:
            return
        if link.kind in _BY_STAFF and link.actor_id is not None:
            self._require_staff(link.actor_id, f"made transfer {link.transfer}")
        if link.kind == "buy_in" and link.player_id in self.exclusions:
            self.bought_in[link.player_id] = link.at
        if link.kind in _STOPPED_BY_A_HOLD:
            for since, until in self.holds.get(link.player_id, {}).values():
                if since < link.at < until:
                    self._fault(
                        f"transfer {link.transfer} is a {link.kind} of funds that were on hold"
                    )

    def note_log_line(self, row: list[str]) -> None:
        if row[4] == "create_staff":
            self._require_staff(int(row[5].removeprefix("user:")), "was made a member of staff")

    def note_round(self, line: dict[str, Any]) -> None:
        seats, began = {seat["seat"]: seat for seat in line["seats"]}, line["started_at"]
        for number, *_ in line["wagers"]:
            player = seats[number]["player"]
            who = f"{seats[number]['name']} played round {line['id']}"
            if player in self.staff:
                self._fault(f"{who}, and is a member of staff")
            for spell in self.spells.get(self.person_of.get(player, 0), ()):
                if spell.staff_since <= began < (spell.staff_until or _NEVER):
                    self._fault(f"{who}, and is the same person as {spell.user}, a member of staff")
            for away in self.exclusions.get(player, ()):
                was_seated = self.bought_in.get(player, "") <= away.at
                since = _moved(away.at, SEATED_GRACE) if was_seated else away.at
                if since < began < _moved(away.until, -SKEW):
                    self._fault(f"{who} after the {away.kind} that began at {away.at}")

    def finish(self) -> None:
        if self.faults:
            more = f" (and {self.faults - 1} more)" if self.faults > 1 else ""
            raise BooksFault(f"the pack adds up, but {self.first_fault}{more}")

    def _fault(self, fault: str) -> None:
        self.first_fault, self.faults = self.first_fault or fault, self.faults + 1

    def _require_staff(self, user_id: int, deed: str) -> None:
        if user_id not in self.staff:
            raise BooksFault(f"user {user_id} {deed}, but is not staff in {format.PEOPLE}")

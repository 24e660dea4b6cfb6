"""Verifies a pack in one pass, holding only the accounts and the rounds then in play."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from ledger import accounts
from ledger.chain import BooksFault, Head, Link
from ledger.days import Calendar
from ledger.models import Account

from . import format
from .check_rounds import check_round
from .reader import Pack, reading
from .witnesses import Witnesses

_NUMBERS = [
    Link._fields.index(name)
    for name in "sequence amount balance_after transfer table round player_id actor_id".split()
]

# The kinds of account that each transfer outside a round runs between.
_OUTSIDE_ROUNDS = {
    "deposit": {"cage", "wallet"},
    "withdrawal": {"cage", "wallet"},
    "buy_in": {"wallet", "seat"},
    "cash_out": {"wallet", "seat"},
    "adjustment": {"adjustments", "wallet"},
}


class Checked(NamedTuple):
    entries: int
    rounds: int
    # The end of the last seal that the pack was checked against.
    sealed_until: str | None


def check_pack(pack: Pack, earlier: Pack | None = None) -> Checked:
    """Raises `BooksFault` at the first fault."""
    with reading("the pack"):
        return _Check(pack, earlier).run()


class _Check:
    def __init__(self, pack: Pack, earlier: Pack | None) -> None:
        self.pack, self.manifest = pack, pack.manifest
        self.start, self.end = self.manifest["start"], self.manifest["end"]
        self.days = Calendar(self.manifest["zone"], self.manifest["day_start_hour"])
        self.balances = {row[0]: row for row in pack.rows(format.BALANCES)}
        self.heads = {n: Head(int(b[6]), int(b[2]), b[7]) for n, b in self.balances.items()}
        self.moved: Counter[tuple[str, bool]] = Counter()
        self.totals: Counter[str] = Counter()
        self.in_play: dict[int, list[Link]] = defaultdict(list)
        self.witnesses = Witnesses(pack, earlier, self.heads)

    def run(self) -> Checked:
        self._take_earlier_entries()
        transfers, wagers = self._transfers(), self.pack.rows(format.WAGERS)
        ahead, last_end = next(transfers, None), ("", 0)
        for line in self.pack.rounds():
            with reading(f"round {line['id']}"):
                end = line["ended_at"], line["id"]
                if end <= last_end or not self.start <= end[0] < self.end:
                    raise BooksFault(f"round {line['id']} is out of order, or of another period")
                while ahead and ahead.at <= end[0]:
                    self._hold(ahead)
                    ahead = next(transfers, None)
                check_round(line, self.in_play.pop(line["id"], []))
                for due in format.wager_rows(line, self._day(end[0])):
                    if format.as_cells(due) != next(wagers, None):
                        raise BooksFault(f"{format.WAGERS} is wrong for round {line['id']}")
                last_end = end
        while ahead:
            self._hold(ahead)
            ahead = next(transfers, None)
        if next(wagers, None):
            raise BooksFault(f"{format.WAGERS} has a row that belongs to no round")
        self._check_unended()
        self._check_closing()
        self.witnesses.check_heads_and_seals()
        counts = self.pack.rows_read.copy()
        for name in format.FILES:
            if counts[name] != self.manifest["files"][name]["rows"]:
                raise BooksFault(f"{name} has {counts[name]} rows, which the manifest denies")
        self.witnesses.check_earlier_rows()
        rounds = sum(counts[name] for name in format.ROUND_FILES.values())
        return Checked(counts[format.ENTRIES], rounds, self.witnesses.sealed_until)

    def _day(self, at: str) -> str:
        return str(self.days.day_of(datetime.fromisoformat(at)))

    # Entries

    def _entries(self, name: str) -> Iterator[tuple[Link, str, str]]:
        for row in self.pack.rows(name):
            with reading(f"{name}, row {self.pack.rows_read[name]}"):
                *fields, previous, claimed, day, _, _ = row
                values: list[Any] = fields
                for place in _NUMBERS:
                    values[place] = int(values[place]) if values[place] else None
                link = Link(*values)
                if day != self._day(link.at):
                    raise BooksFault(f"transfer {link.transfer} has the wrong gaming day")
            yield link, previous, claimed

    def _take_earlier_entries(self) -> None:
        last_hashes = {}
        for link, previous, claimed in self._entries(format.EARLIER_ENTRIES):
            if link.hash_after(previous) != claimed or link.at >= self.start:
                raise BooksFault(f"{format.EARLIER_ENTRIES}: transfer {link.transfer} is altered")
            if accounts.kind_of(link.account) == Account.Kind.WAGERS:
                last_hashes[link.account] = claimed
            if link.amount > 0:
                self._hold(link)
        for name, claimed in last_hashes.items():
            if claimed != self.heads[name].hash:
                raise BooksFault(f"{format.EARLIER_ENTRIES} does not lead to the opening of {name}")

    def _transfers(self) -> Iterator[Link]:
        """Roll every account forward. Yields the receiving side of each transfer."""
        out, latest = None, self.start
        for link, previous, claimed in self._entries(format.ENTRIES):
            head = self.heads[link.account]
            hash_before = head.hash
            head.advance(link, claimed)
            if previous != hash_before or not latest <= link.at < self.end:
                raise BooksFault(f"account {link.account}, entry {link.sequence}: out of its place")
            if head.balance < 0 and accounts.kind_of(link.account) not in Account.MAY_OWE:
                raise BooksFault(f"account {link.account}, entry {link.sequence}: overdrawn")
            self.witnesses.note(link.account, link.sequence, claimed)
            self.moved[link.account, link.amount > 0] += abs(link.amount)
            latest = link.at
            if out is None:
                out = link
                continue
            other_side = out._replace(
                account=out.other_account,
                other_account=out.account,
                amount=-out.amount,
                sequence=link.sequence,
                balance_after=link.balance_after,
            )
            if link.amount <= 0 or link != other_side:
                break
            out = None
            self.totals[link.kind] += link.amount
            yield link
        if out:
            raise BooksFault(f"transfer {out.transfer} does not have two matching sides")

    def _hold(self, link: Link) -> None:
        ends = {accounts.kind_of(link.account), accounts.kind_of(link.other_account)}
        if link.round is not None and link.kind != "adjustment":
            self.in_play[link.round].append(link)
        elif _OUTSIDE_ROUNDS.get(link.kind) != ends:
            raise BooksFault(f"transfer {link.transfer} moves chips of play outside any round")

    def _check_unended(self) -> None:
        """What is left over must be the stakes of the one round that each table had in play."""
        tables = set()
        for round_id, links in self.in_play.items():
            settled = any(link.kind in ("payout", "collect", "commission") for link in links)
            if settled or links[0].table in tables:
                raise BooksFault(f"round {round_id} was settled, but its record is missing")
            tables.add(links[0].table)

    def _check_closing(self) -> None:
        for name, head in self.heads.items():
            row = self.balances[name]
            found = self.moved[name, True], self.moved[name, False], head.balance
            if row[3:6] + row[8:] != format.as_cells((*found, head.sequence, head.hash)):
                raise BooksFault(f"account {name}: its entries do not lead to its closing balance")
        if self.manifest["heads"] != {n: [h.sequence, h.hash] for n, h in self.heads.items()}:
            raise BooksFault("the chain heads in the manifest are not those of the entries")
        if sum(head.balance for head in self.heads.values()):
            raise BooksFault("the balances do not add up to zero")
        if self.manifest["totals"] != self.totals:
            raise BooksFault("the totals in the manifest are not those of the entries")

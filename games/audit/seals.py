"""Seals: signed checkpoints that catch a cut tail, or a history rewritten with fresh hashes."""

import json
from datetime import datetime
from typing import Any

from django.db.models import Min

from ledger import house
from ledger.books.chain import BooksFault, utc_text
from ledger.books.links import CHUNK
from ledger.books.statements import last_entry_before
from ledger.books.verify import verify_books
from ledger.days import ONE_DAY, Period, calendar
from ledger.db.snapshot import snapshot, wait_for_writers
from ledger.models import Account, Entry, LogLine, User
from ledger.operators.verify import verify_calls

from ..models import Round, Seal
from . import records, seal_keys, signing
from .pack import format
from .pack.check import check_pack
from .pack.check_operators import require_same_members
from .pack.names import Names
from .pack.reader import Pack, require_same_unit, require_within


def verify_house() -> tuple[int, int]:
    """Check the live books and every seal over them. Returns how many entries and seals."""
    with snapshot():
        entries, previous, count = verify_books(), None, 0
        for seal in Seal.objects.order_by("until").iterator(10):
            _check(seal, previous)
            previous, count = seal, count + 1
        verify_calls()
    return entries, count


def seal_until(until: datetime) -> list[Seal]:
    """Verify the books, then seal what is not yet sealed. No seal crosses the end of a day."""
    signing.require_house_key()
    house.require_its_zone_data()
    wait_for_writers(until)
    with snapshot():
        verify_house()
        made: list[Seal] = []
        last = Seal.objects.order_by("until").last()
        since = last.until if last else _first_day_start(until)
        while since < until:
            end = min(calendar().start_of(calendar().day_of(since) + ONE_DAY), until)
            body = format.canonical(_body(since, end, last))
            last = Seal(since=since, until=end, body=body, signature=signing.sign(body.encode()))
            made.append(last)
            since = end
    # Two workers may seal the same day. They make the same seal, and the first is kept.
    made = Seal.objects.bulk_create(made, ignore_conflicts=True)
    seal_keys.remember()
    return made


def check_against(earlier: Pack) -> None:
    """All that a pack held when the auditor took it must still be in the live books."""
    check_pack(earlier, names=(names := Names()))
    start, end = (datetime.fromisoformat(earlier.manifest[edge]) for edge in ("start", "end"))
    with snapshot():
        _require_heads(earlier.manifest["heads"], "the earlier pack")
        lines = records.round_lines(start, end)
        rounds = ((line["id"], format.whole_round_mark(line)) for line in lines)
        require_within(earlier.round_marks(), rounds, "round")
        log = ((row[1], format.log_mark(row)) for row in records.log_rows(start, end))
        require_within(earlier.log_marks(), log, "staff log line")
        stored = Seal.objects.filter(until__gte=start, since__lt=end).order_by("until")
        marks = ((utc_text(seal.until), format.sha256(seal.body)) for seal in stored.iterator(10))
        require_within(earlier.seal_marks(), marks, "the seal up to")
        for name, sequence, balance in earlier.closings():
            entry = Entry.objects.filter(account__name=name, sequence=sequence)
            if not entry.filter(balance_after=balance).exists():
                raise BooksFault(f"account {name}: its balance is not the one in the earlier pack")
        if any(earlier.closings()):
            require_same_unit(earlier.manifest, _unit(), "the books")
        _require_names(names)
        theirs = User.objects.exclude(operator=None).values_list("pk", "operator")
        require_same_members(earlier, dict(theirs), "in the books")


def _require_names(names: Names) -> None:
    unseen = dict(names.by_id)
    for user_id, name in User.objects.values_list("pk", "username").iterator(CHUNK):
        if (stated := unseen.pop(str(user_id), name)) != name:
            raise BooksFault(f"user {user_id} is {stated!r} in the earlier pack, but is {name!r}")
    for missing in unseen:
        raise BooksFault(f"user {missing} is in the earlier pack, but not in the books")


def _unit() -> dict[str, Any]:
    kept = house.current()
    return {"currency": kept.currency, "minor_unit_digits": kept.minor_unit_digits}


def _first_day_start(until: datetime) -> datetime:
    firsts = [
        Entry.objects.aggregate(at=Min("at"))["at"],
        LogLine.objects.aggregate(at=Min("at"))["at"],
        Round.objects.aggregate(at=Min("ended_at"))["at"],
    ]
    return Period(calendar().day_of(min(filter(None, [*firsts, until])))).start


def _body(since: datetime, until: datetime, previous: Seal | None) -> dict[str, Any]:
    moved = Entry.objects.filter(at__gte=since, at__lt=until).values("account")
    heads = Account.objects.filter(pk__in=moved).values_list(
        "name", last_entry_before(until, "sequence"), last_entry_before(until, "hash")
    )
    rounds = map(format.round_mark, records.round_lines(since, until))
    return {
        "since": utc_text(since),
        "until": utc_text(until),
        "previous": format.sha256(previous.body) if previous else None,
        "heads": {name: [sequence, head] for name, sequence, head in heads},
        "rounds": format.Digest(rounds).value(),
        "staff_log": format.Digest(map(format.log_mark, records.log_rows(since, until))).value(),
        # Books without a transfer may still change their currency.
        **(_unit() if heads else {}),
    }


def _check(seal: Seal, previous: Seal | None) -> None:
    name = f"the seal up to {utc_text(seal.until)}"
    if not signing.is_signed(seal.body.encode(), seal.signature, signing.house_keys()):
        raise BooksFault(f"{name} does not bear the house's signature")
    sealed, found = json.loads(seal.body), _body(seal.since, seal.until, previous)
    if sealed["heads"] != found["heads"]:
        _require_heads(sealed["heads"], name)
    parts = {
        "previous": "the seal before it",
        "since": "its start",
        "until": "its end",
        "heads": "the entries",
        "rounds": "the rounds",
        "staff_log": "the staff log",
    }
    if "currency" in sealed:
        parts |= {"currency": "the currency", "minor_unit_digits": "the currency's digits"}
    for key, part in parts.items():
        if sealed[key] != found[key]:
            raise BooksFault(f"{name} no longer matches {part}")


def _require_heads(heads: dict[str, list[Any]], source: str) -> None:
    for name, (sequence, head) in heads.items():
        entry = Entry.objects.filter(account__name=name, sequence=sequence, hash=head)
        if sequence and not entry.exists():
            raise BooksFault(f"account {name}: entry {sequence} is not the one in {source}")

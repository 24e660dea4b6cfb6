"""Seals: signed checkpoints that catch a cut tail, or a history rewritten with fresh hashes.

Making one reads the rows since the last, and each account's head. `rechecks` goes over the rest.
"""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Min
from django.utils import timezone

from ledger import house
from ledger.books import verify
from ledger.books.chain import BooksFault, Head, utc_text
from ledger.books.links import CHUNK
from ledger.days import ONE_DAY, Period, Span, calendar
from ledger.db.snapshot import snapshot, wait_for_writers
from ledger.models import Account, Entry, LogLine, User
from ledger.operators.verify import verify_calls, verify_calls_in, verify_undelivered

from ..models import Round, Seal, SealCheck
from . import records, seal_keys, signing
from .pack import format
from .pack.check import check_pack
from .pack.check_manifest import check_manifest
from .pack.check_operators import require_same_members
from .pack.names import Names
from .pack.reader import Pack, require_same_unit, require_within
from .pack.registers import rows as registers
from .pack.registers.check_conduct import Breach
from .totals import store

# What a seal's keys cover. One that an older seal lacks is not asked of it.
_PARTS = {
    "previous": "the seal before it",
    "since": "its start",
    "until": "its end",
    "heads": "the entries",
    "rounds": "the rounds",
    "staff_log": "the staff log",
    "registers": "the shifts, payments, closes, exclusions, limits or holds",
    "in_force": "the exclusions, limits or holds that were in force",
    "currency": "the currency",
    "minor_unit_digits": "the currency's digits",
}


def verify_house() -> tuple[int, int]:
    """Check all of the live books, their seals and totals. Returns how many entries and seals."""
    with snapshot():
        entries, previous, count = verify.verify_books(), None, 0
        for seal in Seal.objects.order_by("until").iterator(10):
            _check(seal, previous, verify.heads_at(seal.until, verify.moved_in(seal.span)))
            previous, count = seal, count + 1
        if previous:
            _heads_as_sealed(previous)
        verify_calls()
        store.verify()
    return entries, count


def recheck(seal: Seal) -> None:
    """All that `verify_house` would check of one seal's span, at the cost of that span."""
    with snapshot():
        heads = verify.heads_at(seal.since, verify.moved_in(seal.span))
        verify.roll_forward(heads, seal.span)
        _check(seal, _before(seal), heads)
        verify_calls_in(seal.span)
        store.verify(seal.span)


def seal_until(until: datetime) -> list[Seal]:
    """Verify what is not yet sealed, and seal it. No seal crosses the end of a day."""
    signing.require_house_key()
    house.require_its_zone_data()
    wait_for_writers(until)
    with snapshot():
        made: list[Seal] = []
        last = Seal.objects.order_by("until").last()
        since = last.until if last else _first_day_start(until)
        heads = _heads_as_sealed(last) if last else verify.heads_at(since, Account.objects.none())
        while since < until:
            span = Span(since, min(calendar().start_of(calendar().day_of(since) + ONE_DAY), until))
            moved = verify.roll_forward(heads, span)
            verify_calls_in(span)
            covered = _body(span, last, {name: heads[name] for name in moved})
            body = format.canonical(covered | {"accounts": _digest_of(heads)})
            last = Seal(**span._asdict(), body=body, signature=signing.sign(body.encode()))
            made.append(last)
            since = span.until
        verify.roll_forward(heads, Span(since, Period().end))
        verify.require_stored(heads)
        verify_undelivered()
    try:
        with transaction.atomic():
            Seal.objects.bulk_create(made)
            checks = [SealCheck(seal=seal, at=timezone.now()) for seal in made]
            SealCheck.objects.bulk_create(checks, ignore_conflicts=True)
    except IntegrityError:
        # Another worker got there first, perhaps with a seal that ends at another moment.
        if not Seal.objects.filter(until__gt=made[0].since).exists():
            raise
        return seal_until(until)
    seal_keys.remember()
    return made


def check_against(earlier: Pack) -> None:
    """All that a pack held when the auditor took it must still be in the live books."""
    with suppress(Breach):  # It must not keep an auditor from finding a rewrite.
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
        period = check_manifest(earlier.manifest)
        for name in format.REGISTERS:
            found = registers.for_pack(name, Span(start, end), period)
            marks = ((str(row[1]), format.log_mark(row)) for row in found)
            require_within(earlier.register_marks(name), marks, f"{name}: row")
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


def _before(seal: Seal) -> Seal | None:
    return Seal.objects.filter(until__lt=seal.until).order_by("until").last()


def _body(span: Span, previous: Seal | None, moved: dict[str, Head]) -> dict[str, Any]:
    rounds = map(format.round_mark, records.round_lines(*span))
    return {
        "since": utc_text(span.since),
        "until": utc_text(span.until),
        "previous": _hash_of(previous),
        "heads": {name: [head.sequence, head.hash] for name, head in moved.items()},
        "rounds": format.Digest(rounds).value(),
        "staff_log": format.Digest(map(format.log_mark, records.log_rows(*span))).value(),
        **registers.for_seal(span),
        # Books without a transfer may still change their currency.
        **(_unit() if moved else {}),
    }


def _hash_of(seal: Seal | None) -> str | None:
    return format.sha256(seal.body) if seal else None


def _digest_of(heads: dict[str, Head]) -> dict[str, Any]:
    """Of every chain. So the next seal sees any rewrite that has fresh hashes, however old."""
    rows = (
        (name, h.sequence, h.balance, h.hash) for name, h in sorted(heads.items()) if h.sequence
    )
    return format.Digest(map(format.log_mark, rows)).value()


def _heads_as_sealed(seal: Seal) -> verify.Heads:
    """Where every chain stood at the end of a seal, held to what it signed."""
    name, sealed = _open(seal)
    heads = verify.heads_at(seal.until, Account.objects.all())
    found = {
        "previous": _hash_of(_before(seal)),
        "until": utc_text(seal.until),
        "heads": {each: [heads[each].sequence, heads[each].hash] for each in sealed["heads"]},
    }
    _require_same(name, sealed, found | _unit())
    if "accounts" in sealed and sealed["accounts"] != _digest_of(heads):
        raise BooksFault(f"{name} no longer matches the accounts' chains")
    return heads


def _check(seal: Seal, previous: Seal | None, moved: dict[str, Head]) -> None:
    _require_same(*_open(seal), _body(seal.span, previous, moved))


def _open(seal: Seal) -> tuple[str, dict[str, Any]]:
    name = f"the seal up to {utc_text(seal.until)}"
    if not signing.is_signed(seal.body.encode(), seal.signature, signing.house_keys()):
        raise BooksFault(f"{name} does not bear the house's signature")
    return name, json.loads(seal.body)


def _require_same(name: str, sealed: dict[str, Any], found: dict[str, Any]) -> None:
    if sealed["heads"] != found["heads"]:
        _require_heads(sealed["heads"], name)
    for key, part in _PARTS.items():
        if key in sealed and key in found and sealed[key] != found[key]:
            raise BooksFault(f"{name} no longer matches {part}")


def _require_heads(heads: dict[str, list[Any]], source: str) -> None:
    for name, (sequence, head) in heads.items():
        entry = Entry.objects.filter(account__name=name, sequence=sequence, hash=head)
        if sequence and not entry.exists():
            raise BooksFault(f"account {name}: entry {sequence} is not the one in {source}")

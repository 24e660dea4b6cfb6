"""Streams the rows that seals cover from the database, and computes a seal's digests of them.

Consecutive seals are computed together, so a day costs the same queries however many seals it has.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import F, Min, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Cast

from ledger.books.chain import BooksFault, utc_text
from ledger.books.verify import CHUNK
from ledger.core.days import Span
from ledger.models import Entry, LogLine

from ..cards import decks
from ..models import Deck, Round, Seal, Step, VoidRequest, Wager
from ..rules.tally import Tally
from ..tables import history
from .pack import format, registers
from .pack.reader import reading

_BATCH = 200
# As text, so that each is parsed only where it is needed.
_STEP_COLUMNS = Cast("move", TextField()), Cast("events", TextField())


def round_lines(span: Span) -> Iterator[dict[str, Any]]:
    """Yield the record of each round that ended in the span, in the order in which they ended."""
    deck = Deck.objects.filter(table=OuterRef("table"), number=OuterRef("number"))
    found = Round.objects.filter(**span.on("ended_at")).order_by("ended_at", "id")
    rounds = found.annotate(deck_id=Subquery(deck.values("pk")), dealt_by=F("dealer__username"))
    stream = rounds.defer("clocks", "draw", "next_card", "notes").iterator(_BATCH)
    while batch := list(islice(stream, _BATCH)):
        ids = [ended.pk for ended in batch]
        committed = Deck.objects.defer("hashes").in_bulk([ended.deck_id for ended in batch])
        steps = _by_round(Step.objects.filter(round__in=ids).order_by("number"), *_STEP_COLUMNS)
        wagers = _by_round(
            Wager.objects.filter(round__in=ids).order_by("seat"), "seat", *Tally._fields
        )
        approved = VoidRequest.objects.filter(round__in=ids, status=VoidRequest.Status.APPROVED)
        voids = _by_round(approved, "reason", "asked_by__username", "decided_by__username")
        reads = decks.reads_for_records([ended.pk for ended in batch if ended.by_hand])
        for ended in batch:
            moves = [made for move, _ in steps[ended.pk] if move and (made := json.loads(move))]
            if ended.by_hand:
                line = history.record_by_hand(ended, reads[ended.pk], moves)
            else:
                line = _committed_record(ended, committed.get(ended.deck_id), moves)
            line |= _outcome(ended, steps[ended.pk], wagers[ended.pk])
            for void in voids[ended.pk]:
                line["void"] = dict(zip(("reason", "asked_by", "approved_by"), void, strict=True))
            yield line


def _by_round(rows: Any, *columns: Any) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for round_id, *row in rows.values_list("round", *columns):
        grouped[round_id].append(row)
    return grouped


def _committed_record(ended: Round, deck: Deck | None, moves: list[Any]) -> dict[str, Any]:
    if deck is None:
        raise BooksFault(f"round {ended.pk}: its deck is missing")
    committed = {
        "at": utc_text(deck.sealed_at),
        "commitment": ended.commitment,
        "cards": deck.cards,
        "salts": bytes(deck.salts).hex(),
        "cuts": ended.cuts,
        **({"lost": True} if deck.hidden else {}),
    }
    cards = decks.open_deck(deck.cards, deck.salts)
    return history.record(ended, cards, moves) | {"sealed": committed}


def _outcome(ended: Any, steps: list[Any], wagers: list[Any]) -> dict[str, Any]:
    line = {}
    if ended.status == Round.Status.FINISHED:
        nets = {seat: Tally(*totals).net for seat, *totals in wagers}
        stacks = {str(seat): had + nets.get(seat, 0) for seat, had in ended.stacks.items()}
        totals = {"commission": ended.commission, "house": ended.house}
        line["result"] = {"finished": True, "stacks": stacks, **totals}
    return line | {
        "status": ended.status,
        "table": ended.table_id,
        "number": ended.number,
        "dealer": ended.dealt_by,
        "started_at": utc_text(ended.started_at),
        "ended_at": utc_text(ended.ended_at or ended.started_at),
        "wagers": wagers,
        "events_sha256": _events_hash(steps),
    }


def _events_hash(steps: list[Any]) -> str:
    return format.sha256(
        format.canonical([event for _, text in steps for event in json.loads(text)])
    )


def log_rows(span: Span) -> Iterator[tuple[Any, ...]]:
    lines = LogLine.objects.filter(**span.on("at")).order_by("at", "id")
    columns = ("at", "id", "actor", "actor__username", "action", "subject", "reason")
    for at, *plain, before, after in lines.values_list(*columns, "before", "after").iterator():
        states = (
            json.dumps(state, sort_keys=True, ensure_ascii=False) for state in (before, after)
        )
        yield utc_text(at), *plain, *states


def seals_for_pack(span: Span) -> QuerySet[Seal]:
    """Return the seals that overlap the span, and the one that ends where it starts."""
    return Seal.objects.filter(until__gte=span.since, since__lt=span.until).order_by("until")


def _heads(spans: Sequence[Span]) -> list[dict[str, Any]]:
    """The last sequence number and hash of each account that moved."""
    found: list[dict[str, Any]] = [{} for _ in spans]
    ends = [span.until for span in spans]
    entries = Entry.objects.filter(**_whole(spans).on("at")).order_by("at", "sequence")
    columns = entries.values_list("at", "account__name", "sequence", "hash")
    for at, name, *head in columns.iterator(CHUNK):
        found[bisect_right(ends, at)][name] = head
    return found


def _rounds(spans: Sequence[Span]) -> list[dict[str, Any]]:
    lines = round_lines(_whole(spans))
    marks = ((line["ended_at"], format.round_mark(line)) for line in lines)
    with reading("a stored round"):
        return format.SpanDigests(_as_text(spans), marks).values()


def _rows(read: Callable[[Span], registers.Rows], spans: Sequence[Span]) -> list[dict[str, Any]]:
    with reading("a stored log line or register"):
        return format.SpanDigests(_as_text(spans), format.timed_marks(read(_whole(spans)))).values()


def _registers(spans: Sequence[Span]) -> list[dict[str, Any]]:
    by_name = {name: _rows(read, spans) for name, read in registers.WITHIN.items()}
    return [dict(zip(by_name, each, strict=True)) for each in zip(*by_name.values(), strict=True)]


# Each of these takes consecutive spans, and returns one value for each.
SEALED_PARTS: dict[str, Callable[[Sequence[Span]], list[dict[str, Any]]]] = {
    "heads": _heads,
    "rounds": _rounds,
    "staff_log": partial(_rows, log_rows),
    "registers": _registers,
}


def _as_text(spans: Sequence[Span]) -> list[tuple[str, str]]:
    return [(utc_text(since), utc_text(until)) for since, until in spans]


def _whole(spans: Sequence[Span]) -> Span:
    return Span(spans[0].since, spans[-1].until)


def in_force(moment: datetime) -> dict[str, Any]:
    """Return digests of the exclusions, limits and holds that were in force at this moment."""
    return {
        name: format.Digest(map(format.row_mark, read(moment))).value()
        for name, read in registers.IN_FORCE.items()
    }


def first_row(span: Span) -> datetime | None:
    """The time of the span's first row of any kind that seals cover. Run it in a snapshot."""
    times = [
        model.objects.filter(**span.on(column)).aggregate(at=Min(column))["at"]
        for model, column in ((Entry, "at"), (LogLine, "at"), (Round, "ended_at"))
    ]
    for read in registers.WITHIN.values():
        earlier = Span(span.since, min(filter(None, times), default=span.until))
        times += [datetime.fromisoformat(row[0]) for row in read(earlier)]
    return min(filter(None, times), default=None)

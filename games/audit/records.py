"""Streams the rows that seals cover from the database, and computes a seal's digests of them.

Consecutive seals are computed together, so a day costs the same queries however many seals it has.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import F, Min, OuterRef, QuerySet, Subquery

from ledger.books.chain import BooksFault, utc_text
from ledger.books.verify import CHUNK
from ledger.core.days import Span
from ledger.models import Entry, LogLine

from ..cards import decks
from ..models import Round, Seal, Table, VoidRequest, Wager
from ..rules.tally import Tally, tally
from ..tables import history
from ..tables.engine import archives, loading, steps
from ..tables.engine.archives import Ended
from .pack import format, registers
from .pack.reader import reading

_BATCH = 200


def round_lines(span: Span) -> Iterator[dict[str, Any]]:
    return (line for line, _ in ended_rounds(span))


def ended_rounds(span: Span) -> Iterator[tuple[dict[str, Any], Ended]]:
    """Yield the record and the archive of each round that ended in the span, in that order."""
    found = Round.objects.filter(**span.on("ended_at")).order_by("ended_at", "id")
    rounds = found.annotate(dealt_by=F("dealer__username"), tournament=F("table__tournament"))
    stream = rounds.defer("clocks", "draw", "next_card", "notes").iterator(_BATCH)
    while batch := list(islice(stream, _BATCH)):
        ids, records = [ended.pk for ended in batch], history.Records(batch)
        wagers = _by_round(
            Wager.objects.filter(round__in=ids).order_by("seat"), "seat", *Tally._fields
        )
        approved = VoidRequest.objects.filter(round__in=ids, status=VoidRequest.Status.APPROVED)
        voids = _by_round(approved, "reason", "asked_by__username", "decided_by__username")
        for ended in batch:
            archived = records.open(ended)
            line = records.record(archived)
            if not ended.by_hand:
                line["sealed"] = _committed_deck(archived)
            line |= _outcome(archived, wagers[ended.pk])
            events = [event for step in archived.all_steps for event in step.events]
            line["events_sha256"] = format.sha256(format.canonical(events))
            line["moved"] = _moved(archived)
            for void in voids[ended.pk]:
                line["void"] = dict(zip(("reason", "asked_by", "approved_by"), void, strict=True))
            yield line, archived


def _by_round(rows: Any, *columns: Any) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for round_id, *row in rows.values_list("round", *columns):
        grouped[round_id].append(row)
    return grouped


def _committed_deck(archived: Ended) -> dict[str, Any]:
    ended = archived.round
    if archived.deck is None:
        raise BooksFault(f"round {ended.pk}: its deck is missing")
    cards, salts = decks.parts_of(archived.secret)
    return {
        "at": archived.deck[0],
        "commitment": ended.commitment,
        "cards": cards,
        "salts": salts.hex(),
        "cuts": ended.cuts,
        **({} if cards else {"lost": True}),
    }


def _outcome(archived: Ended, wagers: list[Any]) -> dict[str, Any]:
    ended: Any = archived.round
    line = {"tournament": ended.tournament} if ended.tournament else {}
    if ended.status == Round.Status.FINISHED:
        nets = {seat: Tally(*totals).net for seat, *totals in wagers}
        totals = {"commission": ended.commission, "house": ended.house}
        if ended.tournament:  # Only its events say where the chips went.
            tallies = tally(archived.public_events)
            nets = {seat: total.net for seat, total in tallies.items()}
            taken = sum(total.commission for total in tallies.values())
            totals = {"commission": taken, "house": -sum(nets.values()) - taken}
        stacks = {str(seat): had + nets.get(seat, 0) for seat, had in ended.stacks.items()}
        line["result"] = {"finished": True, "stacks": stacks, **totals}
    return line | {
        "status": ended.status,
        "table": ended.table_id,
        "number": ended.number,
        "dealer": ended.dealt_by,
        "started_at": utc_text(ended.started_at),
        "ended_at": utc_text(ended.ended_at or ended.started_at),
        "wagers": wagers,
    }


def _moved(archived: Ended) -> list[list[str]]:
    return [[step.by, utc_text(step.at)] for step in archived.all_steps if step.move]


def moves_marks(span: Span) -> Iterator[tuple[int, str, str]]:
    """Yield each round's id, its end, and the mark of who made its moves and when."""
    found = Round.objects.filter(**span.on("ended_at")).order_by("ended_at", "id")
    rounds: Any = found.only("ended_at").annotate(body=F("archive__body"))
    for ended in rounds.iterator(_BATCH):
        line = {"id": ended.pk, "moved": _moved(archives.from_body(ended, ended.body))}
        yield ended.pk, utc_text(ended.ended_at), format.moves_mark(line)


def verify_archives(span: Span) -> None:
    """Verify the hash of each round that ended in the span, and its place in its table's chain."""
    earlier = Round.objects.filter(table=OuterRef("table"), number__lt=OuterRef("number"))
    before = Subquery(earlier.order_by("-number").values("archive__hash")[:1])
    found = Round.objects.filter(**span.on("ended_at")).select_related("archive")
    for ended in found.annotate(before=before).order_by("ended_at", "id").iterator(_BATCH):
        archive = getattr(ended, "archive", None)
        if not archive or archive.hash != archives.hash_of(ended, archive.body, archive.previous):
            raise BooksFault(f"round {ended.pk}: it does not match its hash")
        if archive.previous != (ended.before or ""):
            raise BooksFault(f"round {ended.pk}: it does not follow its table's previous round")


def verify_tables() -> None:
    """Verify that no table has lost its latest rounds, and that no step in play was altered."""
    ended = Round.objects.filter(table=OuterRef("pk"), ended_at__isnull=False).order_by("-number")
    last = Subquery(ended.values("archive__hash")[:1])
    for table_id, stored, found in Table.objects.values_list("pk", "chain_head", last):
        if stored != (found or ""):
            raise BooksFault(f"table {table_id}: its last round is not the one that it recorded")
    in_play = Table.objects.filter(round__isnull=False, round__ended_at=None)
    for table_id, round_id in in_play.values_list("pk", "round"):
        with reading(f"round {round_id}"):
            if loading.load(table_id).unreadable is steps.ReplayMismatch:
                raise BooksFault(f"round {round_id}: a step has been altered while in play")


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
    """Return the last sequence number and hash of each account that moved in each span."""
    found: list[dict[str, Any]] = [{} for _ in spans]
    ends = [span.until for span in spans]
    entries = Entry.objects.filter(**_whole(spans).on("at")).order_by("at", "sequence")
    columns = entries.values_list("at", "account__name", "sequence", "hash")
    for at, name, *head in columns.iterator(CHUNK):
        found[bisect_right(ends, at)][name] = head
    return found


def _digests(spans: Sequence[Span], marks: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
    """Return a digest for each span, of the marks whose times fall in it."""
    edges = [(utc_text(since), utc_text(until)) for since, until in spans]
    return format.SpanDigests(edges, marks).values()


def _rounds(spans: Sequence[Span]) -> list[dict[str, Any]]:
    lines = round_lines(_whole(spans))
    with reading("a stored round"):
        return _digests(spans, ((line["ended_at"], format.round_mark(line)) for line in lines))


def _moves(spans: Sequence[Span]) -> list[dict[str, Any]]:
    return _digests(spans, ((at, mark) for _, at, mark in moves_marks(_whole(spans))))


def _rows(read: Callable[[Span], registers.Rows], spans: Sequence[Span]) -> list[dict[str, Any]]:
    with reading("a stored log line or register"):
        return _digests(spans, format.timed_marks(read(_whole(spans))))


def _registers(spans: Sequence[Span]) -> list[dict[str, Any]]:
    by_name = {name: _rows(read, spans) for name, read in registers.WITHIN.items()}
    return [dict(zip(by_name, each, strict=True)) for each in zip(*by_name.values(), strict=True)]


# Each of these takes consecutive spans, and returns one value for each.
SEALED_PARTS: dict[str, Callable[[Sequence[Span]], list[dict[str, Any]]]] = {
    "heads": _heads,
    "rounds": _rounds,
    "moves": _moves,
    "staff_log": partial(_rows, log_rows),
    "registers": _registers,
}


def _whole(spans: Sequence[Span]) -> Span:
    return Span(spans[0].since, spans[-1].until)


def in_force(moment: datetime) -> dict[str, Any]:
    """Return digests of the exclusions, limits and holds that were in force at this moment."""
    return {
        name: format.Digest(map(format.row_mark, read(moment))).value()
        for name, read in registers.IN_FORCE.items()
    }


def first_row(span: Span) -> datetime | None:
    """Return the time of the span's first row that a seal would cover. Call it in a snapshot."""
    times = [
        model.objects.filter(**span.on(column)).aggregate(at=Min(column))["at"]
        for model, column in ((Entry, "at"), (LogLine, "at"), (Round, "ended_at"))
    ]
    for read in registers.WITHIN.values():
        earlier = Span(span.since, min(filter(None, times), default=span.until))
        times += [datetime.fromisoformat(row[0]) for row in read(earlier)]
    return min(filter(None, times), default=None)

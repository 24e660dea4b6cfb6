"""Streams ended rounds and the staff log from the database, in the form that seals cover."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import F, OuterRef, Subquery, TextField
from django.db.models.functions import Cast

from ledger.books.chain import BooksFault, utc_text
from ledger.models import LogLine

from ..cards import decks
from ..models import Deck, Round, Step, VoidRequest, Wager
from ..rules.tally import Tally
from ..tables import history
from .pack.format import canonical, sha256

_BATCH = 200
# As text, so that each is parsed only where it is needed.
_STEP_COLUMNS = Cast("move", TextField()), Cast("events", TextField())


def round_lines(since: datetime, until: datetime) -> Iterator[dict[str, Any]]:
    """Yield the record of each round that ended in the span, in the order in which they ended."""
    deck = Deck.objects.filter(table=OuterRef("table"), number=OuterRef("number"))
    found = Round.objects.filter(ended_at__gte=since, ended_at__lt=until).order_by("ended_at", "id")
    rounds = found.annotate(deck_id=Subquery(deck.values("pk")), dealt_by=F("dealer__username"))
    stream = rounds.defer("clocks", "draw", "next_card", "notes").iterator(_BATCH)
    while batch := list(islice(stream, _BATCH)):
        ids = [ended.pk for ended in batch]
        sealed = Deck.objects.defer("hashes").in_bulk([ended.deck_id for ended in batch])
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
                line = _sealed_record(ended, sealed.get(ended.deck_id), moves)
            line |= _outcome(ended, steps[ended.pk], wagers[ended.pk])
            for void in voids[ended.pk]:
                line["void"] = dict(zip(("reason", "asked_by", "approved_by"), void, strict=True))
            yield line


def _by_round(rows: Any, *columns: Any) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for round_id, *row in rows.values_list("round", *columns):
        grouped[round_id].append(row)
    return grouped


def _sealed_record(ended: Round, deck: Deck | None, moves: list[Any]) -> dict[str, Any]:
    if deck is None:
        raise BooksFault(f"round {ended.pk}: its deck is missing")
    sealed = {
        "at": utc_text(deck.sealed_at),
        "commitment": ended.commitment,
        "cards": deck.cards,
        "salts": bytes(deck.salts).hex(),
        "cuts": ended.cuts,
        **({"lost": True} if deck.hidden else {}),
    }
    cards = decks.open_deck(deck.cards, deck.salts)
    return history.record(ended, cards, moves) | {"sealed": sealed}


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
    return sha256(canonical([event for _, text in steps for event in json.loads(text)]))


def log_rows(since: datetime, until: datetime) -> Iterator[tuple[Any, ...]]:
    lines = LogLine.objects.filter(at__gte=since, at__lt=until).order_by("at", "id")
    columns = ("at", "id", "actor", "actor__username", "action", "subject", "reason")
    for at, *plain, before, after in lines.values_list(*columns, "before", "after").iterator():
        states = (
            json.dumps(state, sort_keys=True, ensure_ascii=False) for state in (before, after)
        )
        yield utc_text(at), *plain, *states

"""Each dealer's and each table's real cards, tested against chance."""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from ledger import oversight
from ledger.days import Period
from ledger.models import User

from ...models import CardRead, Round, Table
from ...rules.engine.cards import JOKER
from ...rules.engine.felt import BOARD, HOUSE
from ...rules.fairness import by_hand
from ...rules.fairness.chance import HIGH, CardCounts, Count

WATCHED_DAYS = 30
SHOWN = 3


def against_chance(period: Period) -> list[dict[str, Any]]:
    """Of ended rounds. A round counts for each dealer who read a card in it."""
    counts: dict[tuple[str, int], CardCounts] = defaultdict(CardCounts)
    ended = Round.objects.filter(deck=Table.DeckKind.REAL, **period.on("ended_at"))
    rounds = ended.exclude(ended_at=None).only("table", "game", "terms", "seats").in_bulk()
    reads = CardRead.objects.filter(round__in=ended.exclude(ended_at=None)).order_by("round", "pk")
    columns = "round", "event", "position", "card", "keeps", "seat", "dealer"
    for round_id, rows in groupby(reads.values(*columns).iterator(), itemgetter("round")):
        round_, (dealt, burned) = rounds.get(round_id), by_hand.standing(rows)
        if round_ and (deck := round_.rules.deck(len(round_.seats))):
            in_order = sorted([*burned, *dealt], key=itemgetter("position"))
            dealers = {("dealer", read["dealer"]) for read in in_order}
            for subject in (("table", round_.table_id), *dealers):
                counts[subject].add_round(deck, [(read["card"], read["seat"]) for read in in_order])
    ids = [key for _, key in counts]
    names = {
        "table": dict(Table.objects.filter(pk__in=ids).values_list("pk", "name")),
        "dealer": dict(User.objects.filter(pk__in=ids).values_list("pk", "username")),
    }
    return [
        {"kind": kind, "id": key, "name": names[kind][key]} | _findings(counts[kind, key])
        for kind, key in sorted(counts)
    ]


def _findings(counted: CardCounts) -> dict[str, Any]:
    counts = counted.counts()
    return {
        "cards": counted.cards,
        "suspect": [_row(count) for count in counted.suspect()],
        "by_card": [_row(count) for count in counts if count.seat is None][:SHOWN],
        "by_seat": [_row(count) for count in counts if count.seat is not None][:SHOWN],
    }


def _row(count: Count) -> dict[str, Any]:
    what = count.what
    if count.seat is not None:
        cards = {HIGH: "tens to aces", JOKER: "jokers"}.get(what, f"{what.replace('T', '10')}s")
        holder = {HOUSE: "the house", BOARD: "the board"}.get(count.seat, f"seat {count.seat}")
        what = f"{cards} to {holder}"
    return {"what": what, "seen": count.seen, "expected": round(count.expected, 1)}


def raise_alerts(period: Period) -> None:
    for found in against_chance(period):
        if found["suspect"]:
            counts = "; ".join(
                "{what}: {seen}, where {expected} are expected".format_map(row)
                for row in found["suspect"][:SHOWN]
            )
            message = (
                f"The cards of {found['kind']} {found['name']} are unlikely by chance. {counts}."
            )
            table_id = found["id"] if found["kind"] == "table" else None
            oversight.alert("cards", f"{found['kind']}:{found['id']}", message, table_id=table_id)

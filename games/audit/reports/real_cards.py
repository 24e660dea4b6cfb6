"""Each dealer's and each table's real cards, tested against chance."""

from collections import defaultdict
from typing import Any

from ledger.controls import oversight
from ledger.core.days import Period
from ledger.core.db.commits import snapshot
from ledger.models import User

from ...models import Table
from ...rules.engine.cards import JOKER
from ...rules.engine.felt import BOARD, HOUSE
from ...rules.fairness.by_hand import HIGH, CardCounts, Count
from ..totals import store
from ..totals.counting import UNCOUNTED

WATCHED_DAYS = 30
SHOWN = 3


def against_chance(period: Period) -> list[dict[str, Any]]:
    counts: dict[tuple[str, int], CardCounts] = defaultdict(CardCounts)
    with snapshot():
        for row in store.rows("cards", period):
            if row["kind"] != UNCOUNTED:
                counts[row["kind"], row["id"]].add_lists(row["cards"], row["counts"])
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

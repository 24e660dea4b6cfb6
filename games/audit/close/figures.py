"""The figures of a day's close, as JSON. Sign-offs store them, so never change a key's meaning."""

from collections import Counter
from datetime import date
from typing import Any

from ledger.books.chain import utc_text
from ledger.cage.payments import receipts as counter
from ledger.core.days import Period, Span, calendar
from ledger.core.db.commits import snapshot
from ledger.core.money import currency
from ledger.models import Operator

from ..reports import revenue
from ..totals import store
from ..totals.counting import Row, add_up
from . import cash, notices

LARGEST_SHOWN = 5
# The key of `OWED` that each kind of account counts towards.
_PLACES = {"wallet": "wallets", "seat": "tables", "staked": "tables", "payable": "set_aside"}
OWED = revenue.OWED | {"undelivered": "On its way to operators", "practice": "Practice players"}


def of(day: date) -> Row:
    period, span = Period(day, day), calendar().span_of(day)
    with snapshot():
        report = revenue.report(day, day)
        rolled = cash.rolled_forward(span, store.rows("cage", period))
        drawers = revenue.tie(revenue.DRAWERS_TIE, rolled["closing"], cash.in_drawers(span.until))
        return {
            "day": str(day),
            "since": utc_text(span.since),
            "until": utc_text(span.until),
            "currency": currency().code,
            "shifts": cash.shifts(span),
            "cash": rolled,
            "payments": report.payments,
            "largest_payments": _largest(span),
            "owed": {
                "open": _owed(store.held_at(span.since)),
                "close": _owed(store.held_at(span.until)),
            },
            "games": report.games,
            "operators": _by_operator(period, report.days[0]),
            "staff": report.staff,
            "ties": [*report.ties, report.payments_tie, drawers],
            "stands_out": notices.stand_out(span),
            "still_open": notices.still_open(span.until),
        }


def blind_for(cashier_id: int, whole: Row) -> Row:
    """Remove the sums from which a cashier could work out what their drawer should contain."""
    return whole | {
        "cash": None,
        "payments": revenue.without_cash_of(cashier_id, whole["payments"]),
        "ties": list(map(revenue.without_cash_sums, whole["ties"])),
    }


def _owed(held: list[Row]) -> dict[str, int]:
    owed = dict.fromkeys(OWED, 0)
    for row in held:
        if place := _PLACES.get(row["kind"]):
            if place == "wallets" and row["operator"]:
                place = "undelivered"
            owed["practice" if row["practice"] else place] += row["amount"]
    return owed


def _by_operator(period: Period, total: Row) -> list[Row]:
    """Return revenue for the house's own players, then by operator, without practice players."""
    theirs = add_up(store.rows("operators", period), "operator", "house commission")
    names = dict(Operator.objects.values_list("pk", "name"))
    own = Counter(
        {name: total[name] - total[f"practice_{name}"] for name in ("house", "commission")}
    )
    for row in theirs:
        own.subtract({name: row[name] for name in own})
    return [
        row | {"name": names.get(row["operator"]), "revenue": row["house"] + row["commission"]}
        for row in ({"operator": None, **own}, *theirs)
    ]


def _largest(span: Span) -> list[Row]:
    receipts = counter.every().filter(transfer__player__is_practice=False, **span.on("at"))
    largest: list[Any] = [
        *receipts.filter(amount__lt=0).order_by("amount", "sequence")[:LARGEST_SHOWN],
        *receipts.filter(amount__gt=0).order_by("-amount", "sequence")[:LARGEST_SHOWN],
    ]
    return [
        {
            "receipt": receipt.sequence,
            "reference": counter.reference(receipt),
            "at": utc_text(receipt.at),
            "kind": receipt.transfer.kind,
            "amount": receipt.transfer.amount,
            "player": receipt.transfer.player.username,
            "cashier": receipt.transfer.actor and receipt.transfer.actor.username,
            "method": receipt.method,
        }
        for receipt in largest
    ]

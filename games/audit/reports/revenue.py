"""What the house took, what it owes, and what its staff undid or corrected."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.conf import settings
from django.db.models import Case, Count, Exists, F, OuterRef, Q, Sum, Value, When

from ledger.books.statements import with_balance_at
from ledger.days import ONE_DAY, Period, calendar
from ledger.db.snapshot import snapshot
from ledger.models import Account, Adjustment, Entry, User
from ledger.refusals import Invalid

from ...models import Round, VoidRequest, Wager

LONGEST_DAYS = 92
LARGE_WINS_SHOWN = 100
COMMAND_LINE = "command line"
# A round in which everyone passed was dealt, but not played. The pages count `played`.
_PLAYED = Q(Exists(Wager.objects.filter(round=OuterRef("pk"))), status=Round.Status.FINISHED)


@dataclass
class Report:
    first: date
    last: date
    days: list[dict[str, Any]]
    games: list[dict[str, Any]]
    tables: list[dict[str, Any]]
    large_wins: list[dict[str, Any]]
    staff: list[dict[str, Any]]
    # Each figure beside the same one taken from the ledger's accounts.
    ties: list[dict[str, Any]]


def recent(
    first: date | None, last: date | None, now: datetime, days: int = 7
) -> tuple[date, date]:
    """Fill in the ends of a period that were left out."""
    Period(first, last)
    last = last or max(calendar().day_of(now), first or date.min)
    return first or last - (days - 1) * ONE_DAY, last


def report(first: date, last: date) -> Report:
    period = Period(first, last)
    if (last - first).days >= LONGEST_DAYS:
        raise Invalid("bad_period", f"A report covers {LONGEST_DAYS} days at most.")
    days = [first + n * ONE_DAY for n in range((last - first).days + 1)]
    with snapshot():
        # A round is settled in one instant, so its revenue falls on the day that it ends.
        rounds = Round.objects.filter(status=Round.Status.FINISHED, **period.on("ended_at"))
        counts = {"rounds": Count("*"), "played": Count("pk", filter=_PLAYED)}
        sums = {**counts, "won": Sum("house"), "taken": Sum("commission")}

        def revenue(*keys: str, **more: Any) -> list[dict[str, Any]]:
            grouped = rounds.values(*keys, **more).annotate(**sums).order_by(*keys, *more)
            return [_named(row) for row in grouped]

        by_day = {row.pop("day"): row for row in revenue(day=_day_number(days, "ended_at"))}
        entries = Entry.objects.filter(**period.on("at"))
        moved: dict[int, Counter[str]] = defaultdict(Counter)
        movements = entries.values_list(_day_number(days, "at"), "account__kind")
        for number, kind, amount in movements.annotate(Sum("amount")).order_by():
            moved[number][kind] = int(amount)
        opening, closing = _held_at(period.start), _held_at(period.end)
        rows, held = [], opening.copy()
        for number, day in enumerate(days):
            row = {
                "day": day,
                **by_day.get(number, {"rounds": 0, "played": 0, "house": 0, "commission": 0}),
            }
            row |= _owed(held, "open")
            held.update(moved[number])
            rows.append(row | _owed(held, "close"))
        staff = _by_staff(period)
        wagers = Wager.objects.filter(**period.on("ended_at"))
        return Report(
            first,
            last,
            rows,
            revenue("game"),
            revenue("game", "table", name=F("table__name")),
            _large_wins(wagers),
            staff,
            _ties(rows, staff, wagers, opening, closing),
        )


def _named(row: dict[str, Any]) -> dict[str, Any]:
    house, commission = int(row.pop("won")), int(row.pop("taken"))
    return row | {"house": house, "commission": commission, "total": house + commission}


def _day_number(days: list[date], column: str) -> Case:
    """By each day's real end, so that days of 23 and 25 hours come out right."""
    ends = [calendar().start_of(day + ONE_DAY) for day in days]
    return Case(*[When(**{f"{column}__lt": end}, then=Value(n)) for n, end in enumerate(ends)])


def _held_at(moment: datetime) -> Counter[str]:
    held: Counter[str] = Counter()
    balances = with_balance_at(Account.objects.all(), moment).values_list("kind", "balance_then")
    for kind, balance in balances.iterator():
        held[kind] += balance
    return held


def _owed(held: Counter[str], when: str) -> dict[str, int]:
    return {f"wallets_{when}": held["wallet"], f"tables_{when}": held["seat"] + held["wagers"]}


def _large_wins(wagers: Any) -> list[dict[str, Any]]:
    large = wagers.filter(net__gte=settings.CASINO_LARGE_WIN).order_by("-net", "id")
    about = {"name": F("player__username"), "game": F("round__game")}
    return list(large.values("round", "ended_at", "gross_win", "net", **about)[:LARGE_WINS_SHOWN])


def _by_staff(period: Period) -> list[dict[str, Any]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    voids = VoidRequest.objects.filter(status="approved", **period.on("round__ended_at"))
    for asker, approver in voids.values_list("asked_by__username", "decided_by__username"):
        counts[asker or COMMAND_LINE]["voids_asked"] += 1
        counts[approver or COMMAND_LINE]["voids_approved"] += 1
    posted = Adjustment.objects.filter(status="posted", **period.on("decided_at"))
    names = "asked_by__username", "decided_by__username"
    for maker, approver, amount in posted.values_list(*names, "amount"):
        counts[maker].update({"adjustments": 1, "given" if amount > 0 else "taken": abs(amount)})
        counts[approver]["adjustments_approved"] += approver != maker
    columns = "voids_asked voids_approved adjustments given taken adjustments_approved".split()
    return [{"name": name, **{c: counts[name][c] for c in columns}} for name in sorted(counts)]


def _ties(
    days: list[dict[str, Any]],
    staff: list[dict[str, Any]],
    wagers: Any,
    opening: Counter[str],
    closing: Counter[str],
) -> list[dict[str, Any]]:
    def gained(*kinds: str) -> int:
        return sum(closing[kind] - opening[kind] for kind in kinds)

    pairs = {
        "House result": (sum(day["house"] for day in days), gained("house")),
        "Commission": (sum(day["commission"] for day in days), gained("commission")),
        "Players' net result": (
            int(wagers.aggregate(net=Sum("net", default=0))["net"]),
            -gained("house", "commission"),
        ),
        "Owed to players at close": (
            days[-1]["wallets_close"] + days[-1]["tables_close"],
            -sum(closing[kind] for kind in (*Account.MAY_OWE, "commission")),
        ),
        "Adjustments": (sum(row["given"] - row["taken"] for row in staff), -gained("adjustments")),
    }
    return [
        {"figure": name, "report": ours, "ledger": books, "agrees": ours == books}
        for name, (ours, books) in pairs.items()
    ]


def shift(dealer: User, period: Period) -> dict[str, Any]:
    """The rounds that a dealer dealt, table by table, beside what the ledger shows for them."""
    with snapshot():
        rounds = Round.objects.filter(dealer=dealer, **period.on("ended_at"))
        tables = rounds.values("table", "game", name=F("table__name")).annotate(
            rounds=Count("pk", filter=Q(status=Round.Status.FINISHED)),
            played=Count("pk", filter=_PLAYED),
            voids=Count("pk", filter=Q(status=Round.Status.VOID)),
            won=Sum("house"),
            taken=Sum("commission"),
        )
        rows = [_named(dict(row)) for row in tables.order_by("table")]
        revenue = Entry.objects.filter(
            account__kind__in=("house", "commission"), transfer__round_id__in=rounds.values("pk")
        )
        ledger = int(revenue.aggregate(total=Sum("amount", default=0))["total"])
    total = sum(row["total"] for row in rows)
    return {"tables": rows, "total": total, "ledger": ledger, "agrees": total == ledger}

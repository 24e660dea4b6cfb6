"""Each operator's statement for a gaming day: what moved, what its players lost, and who owes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any

from django.db.models import Q, QuerySet, Sum

from ledger.books import accounts
from ledger.books.statements import with_balance_at
from ledger.days import ONE_DAY, Period
from ledger.db.snapshot import snapshot
from ledger.models import Account, Entry, Operator
from ledger.money import currency
from ledger.refusals import Invalid

from ...models import Round, Wager
from ..pack.operator_days import Held, add_up, close_day, note_entry
from .revenue import LONGEST_DAYS


def statements(operators: QuerySet[Operator], first: date, last: date) -> list[dict[str, Any]]:
    """For each operator, the period's figures and those of each of its days."""
    Period(first, last)
    if (last - first).days >= LONGEST_DAYS:
        raise Invalid("bad_period", f"A statement covers {LONGEST_DAYS} days at most.")
    days = [first + n * ONE_DAY for n in range((last - first).days + 1)]
    with snapshot():
        names = dict(operators.order_by("name").values_list("pk", "name"))
        rows = list(daily(list(names), days))
    made = []
    for pk, name in names.items():
        own = [{"day": day, **figures} for day, operator, figures in rows if operator == pk]
        about = {"operator": pk, "name": name, "from": first, "to": last}
        made.append({**about, "currency": currency().code, **add_up(own), "days": own})
    return made


def daily(operators: list[int], days: Iterable[date]) -> Iterator[tuple[date, int, dict[str, int]]]:
    """Run it in a snapshot. The days are in order, and nothing happened on any that is left out."""
    held = None
    for day in days:
        period = Period(day, day)
        held = held or _held_at(operators, period.start)
        moved = _moved(operators, period)
        for pk in operators:
            figures, held[pk] = close_day(held[pk], moved[pk])
            yield day, pk, figures


def _moved(operators: list[int], period: Period) -> dict[int, Counter[str]]:
    moved: dict[int, Counter[str]] = defaultdict(Counter)
    entries = Entry.objects.filter(
        transfer__player__operator__in=operators,
        account__kind__in=("wallet", "house", "commission"),
        **period.on("at"),
    )
    kinds = entries.values_list("transfer__player__operator", "account__kind", "transfer__kind")
    for pk, account_kind, kind, amount in kinds.annotate(total=Sum("amount")):
        note_entry(moved[pk], account_kind, kind, int(amount))
    wagers = Wager.objects.filter(player__operator__in=operators, **period.on("ended_at"))
    for pk, net in wagers.values_list("player__operator").annotate(total=Sum("net")):
        moved[pk]["players_net"] = int(net)
    return moved


def _held_at(operators: list[int], moment: datetime) -> dict[int, Held]:
    held: Counter[tuple[int, str]] = Counter()
    theirs = with_balance_at(Account.objects.filter(player__operator__in=operators), moment)
    for pk, kind, balance in theirs.values_list("player__operator", "kind", "balance_then"):
        held[pk, kind] += balance
    unended = Q(ended_at=None) | Q(ended_at__gte=moment)
    staked = Entry.objects.filter(
        transfer__round_id__in=Round.objects.filter(unended, started_at__lt=moment).values("pk"),
        account__kind=Account.Kind.SEAT,
        account__player__operator__in=operators,
        at__lt=moment,
    )
    for pk, amount in staked.values_list("account__player__operator", "amount"):
        held[pk, "seat"] -= amount
    own = with_balance_at(Account.objects.filter(kind=Account.Kind.OPERATOR), moment)
    balances = dict(own.values_list("name", "balance_then"))
    return {
        pk: Held(held[pk, "seat"], held[pk, "wallet"], -balances[accounts.operator(pk)])
        for pk in operators
    }

"""What players may ask the house to hold them to: limits, breaks and self-exclusion."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils import dateformat, timezone

from ..books import accounts
from ..books.statements import last_entry_before, with_balance_at
from ..days import calendar
from ..models import Account, Entry, Limit, Transfer, User
from ..money import format_money
from ..refusals import Forbidden, Missing, Refusal
from .belonging import require_own

COOLING_OFF = timedelta(hours=24)
# A century stands for good.
LONGEST_AWAY_DAYS = 36_525
BARRED = {
    "suspended": "This account is suspended.",
    "player_barred": "The operator has barred this account from play.",
    "operator_off": "These tables are closed to this operator's players for now.",
    "excluded": "This account is self-excluded.",
    "on_break": "This account is on a break.",
}


@transaction.atomic
def set_limit(player: User, kind: str, period: str, amount: int | None) -> str:
    """Tightening applies at once. Loosening, or lifting with no amount, has to be confirmed.

    Like the changes below, it gives a sentence that tells the player what came of it.
    """
    if kind == Limit.Kind.DEPOSIT:
        require_own(player, "deposits and their limits are set there")
    accounts.lock_wallet(player.pk)
    limit = player.limits.filter(kind=kind, period=period).first()
    if amount is not None and (limit is None or amount <= limit.amount):
        dropped = " The change that was waiting is cancelled." * bool(limit and limit.pending_from)
        tightened = {"amount": amount, "pending_from": None, "pending_amount": None}
        made, _ = player.limits.update_or_create(kind=kind, period=period, defaults=tightened)
        if limit and amount == limit.amount:
            return f"{_stands(limit, 'still')}{dropped or ' Nothing changed.'}"
        return f"{_stands(made, 'now')}{dropped}"
    if limit is None:
        return f"You have no {kind} limit for a {period} to lift. Nothing changed."
    since = limit.pending_from if limit.pending_amount == amount else None
    limit.pending_from, limit.pending_amount = since or timezone.now() + COOLING_OFF, amount
    limit.save()
    change = "lift it" if amount is None else f"raise it to {format_money(amount)}"
    return (
        f"{_stands(limit, 'still')} You {'had already' if since else 'have'} asked to {change},"
        f" which waits for you to confirm it, from {_when(limit.pending_from)}."
    )


@transaction.atomic
def confirm_limit(player: User, kind: str, period: str) -> str:
    limit, since = _waiting(player, kind, period, "confirm")
    if timezone.now() < since:
        raise Refusal("cooling_off", f"You can confirm this from {_when(since)}.")
    if limit.pending_amount is None:
        limit.delete()
        return f"Your {kind} limit for a {period} is lifted."
    limit.amount, limit.pending_from, limit.pending_amount = limit.pending_amount, None, None
    limit.save()
    return _stands(limit, "now")


@transaction.atomic
def cancel_change(player: User, kind: str, period: str) -> str:
    limit, _ = _waiting(player, kind, period, "cancel")
    limit.pending_from = limit.pending_amount = None
    limit.save()
    return f"The change is cancelled. {_stands(limit, 'still')}"


def _waiting(player: User, kind: str, period: str, verb: str) -> tuple[Limit, datetime]:
    accounts.lock_wallet(player.pk)
    limit = player.limits.filter(kind=kind, period=period).first()
    if limit is None or limit.pending_from is None:
        raise Missing(f"change to {verb}")
    return limit, limit.pending_from


def _stands(limit: Limit, when: str) -> str:
    return f"Your {limit.kind} limit is {when} {format_money(limit.amount)} a {limit.period}."


def _when(moment: datetime) -> str:
    return dateformat.format(timezone.localtime(moment), "j M Y, H:i T")


@transaction.atomic
def stay_away(player: User, days: int, *, exclude: bool) -> str:
    """Take a break, or self-exclude. Either can be made longer, and nobody can shorten it."""
    accounts.lock_wallet(player.pk)
    field = "excluded_until" if exclude else "break_until"
    player.refresh_from_db(fields=[field])
    until, before = timezone.now() + timedelta(days=days), _away(player, exclude)
    setattr(player, field, max(until, getattr(player, field) or until))
    player.save(update_fields=[field])
    after = _away(player, exclude)
    return (
        f"You are already {after}. Nothing changed." if after == before else f"You are now {after}."
    )


def _away(player: User, excluded: bool) -> str:
    if excluded and player.excluded_for_good:
        return "self-excluded permanently"
    until = player.excluded_until if excluded else player.break_until
    return f"{'self-excluded' if excluded else 'on a break'} until {_when(until)}" if until else ""


def why_barred(player: User, now: datetime) -> str:
    """The reason in words, and for how long. Empty for one who may play."""
    reason = player.barred(now)
    if reason in ("excluded", "on_break"):
        return f"This account is {_away(player, reason == 'excluded')}."
    return BARRED.get(reason, "")


def set_reminder(player: User, minutes: int) -> str:
    same, player.reminder_minutes = minutes == player.reminder_minutes, minutes
    player.save(update_fields=["reminder_minutes"])
    often = f"every {minutes} minutes" if minutes > 1 else "every minute"
    setting = f"You will be reminded {often}." if minutes else "Reminders are off."
    return f"{setting} Nothing changed." if same else setting


def require_standing(player: User, now: datetime) -> None:
    if reason := player.barred(now):
        raise Forbidden(reason, why_barred(player, now))


def check_deposit(player_id: int, amount: int, now: datetime) -> None:
    _check(player_id, Limit.Kind.DEPOSIT, amount, now)


def check_buy_in(player_id: int, amount: int, now: datetime) -> None:
    _check(player_id, Limit.Kind.LOSS, amount, now)


def maximum_buy_in(player: User, minimum: int, maximum: int, now: datetime) -> int:
    """What to offer, of a table's range. Refuses one who may not bring even the minimum."""
    require_standing(player, now)
    return min(
        [maximum, *(_require_room(limit, minimum, now) for limit in _loss_limits([player.pk]))]
    )


def past_loss_limit(player_ids: Iterable[int], now: datetime) -> set[int]:
    """Those who have more at risk than they allow, as after tightening or a new day."""
    return {each.player_id for each in _loss_limits(player_ids) if used(each, now) > each.amount}


def _loss_limits(player_ids: Iterable[int]) -> list[Limit]:
    return list(Limit.objects.filter(kind=Limit.Kind.LOSS, player__in=list(player_ids)))


def used(limit: Limit, now: datetime) -> int:
    """Deposits in the period; or losses in it, counting all chips on tables as lost.

    Play moves chips between "lost" and "on a table" and leaves their sum alone. So the sum is
    what lay on tables when the period began, plus buy-ins, less cash-outs.
    """
    start = _start_of(limit.period, now)
    entries = Entry.objects.filter(account__name=accounts.wallet(limit.player_id), at__gte=start)

    def total(*kinds: str) -> int:
        return int(entries.filter(transfer__kind__in=kinds).aggregate(n=Sum("amount"))["n"] or 0)

    if limit.kind == Limit.Kind.DEPOSIT:
        return total(Transfer.Kind.DEPOSIT)
    moved = total(Transfer.Kind.BUY_IN, Transfer.Kind.CASH_OUT)
    return _on_tables_at(limit.player_id, start) - moved


def _on_tables_at(player_id: int, moment: datetime) -> int:
    """The player's stacks, and their stakes in the rounds that were then in play."""
    seats = Account.objects.filter(player=player_id, kind=Account.Kind.SEAT)
    middles = Account.objects.filter(
        kind=Account.Kind.WAGERS, table_id__in=seats.values("table_id")
    )
    in_play = with_balance_at(middles, moment).filter(balance_then__gt=0)
    rounds = list(in_play.values_list(last_entry_before(moment, "transfer__round_id"), flat=True))
    staked = Entry.objects.filter(account__in=seats, transfer__round_id__in=rounds, at__lt=moment)
    stacks = sum(with_balance_at(seats, moment).values_list("balance_then", flat=True))
    return int(stacks) - sum(staked.values_list("amount", flat=True))


def _check(player_id: int, kind: str, amount: int, now: datetime) -> None:
    """The caller holds the wallet's lock, so two tables cannot both use the same room."""
    require_standing(User.objects.get(pk=player_id), now)
    for limit in Limit.objects.filter(player=player_id, kind=kind):
        _require_room(limit, amount, now)


def _require_room(limit: Limit, amount: int, now: datetime) -> int:
    room = limit.amount - used(limit, now)
    if amount > room:
        raise Refusal(
            f"{limit.kind}_limit",
            f"The {limit.kind} limit of {format_money(limit.amount)} a {limit.period}"
            f" leaves room for {format_money(max(room, 0))},"
            f" and this takes {format_money(amount)}.",
        )
    return room


def _start_of(period: str, now: datetime) -> datetime:
    today = calendar().day_of(now)
    back = {"day": 0, "week": today.weekday(), "month": today.day - 1}[period]
    return calendar().start_of(today - timedelta(days=back))

"""What players may ask the house to hold them to: limits, breaks and self-exclusion."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Sum

from ..books import accounts
from ..books.statements import last_entry_before, with_balance_at
from ..core import clock
from ..core.days import calendar
from ..core.languages import mark, say, say_count, show_time
from ..core.money import show_money
from ..core.refusals import Forbidden, Missing, Refusal
from ..models import Account, Entry, Limit, LimitChange, Transfer, User
from . import exclusions, identities
from .belonging import require_own

COOLING_OFF = timedelta(hours=24)
# A century stands for good.
LONGEST_AWAY_DAYS = 36_525
BARRED = {
    "suspended": mark("This account is suspended."),
    "player_barred": mark("The operator has barred this account from play."),
    "operator_off": mark("These tables are closed to this operator's players for now."),
    "excluded": mark("This account is self-excluded."),
    "on_break": mark("This account is on a break."),
}
# The kinds and periods, as they stand in a sentence.
_NOUNS = mark("deposit"), mark("loss"), mark("day"), mark("week"), mark("month")
# By whether it lifts the limit, and whether it had been asked for before.
_ASKED = {
    (True, False): mark(
        "You have asked to lift it, which waits for you to confirm it, from {time}."
    ),
    (True, True): mark(
        "You had already asked to lift it, which waits for you to confirm it, from {time}."
    ),
    (False, False): mark(
        "You have asked to raise it to {amount}, which waits for you to confirm it, from {time}."
    ),
    (False, True): mark(
        "You had already asked to raise it to {amount}, which waits for you to confirm it,"
        " from {time}."
    ),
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
        dropped = limit and limit.pending_from and say("The change that was waiting is cancelled.")
        tightened = {"amount": amount, "pending_from": None, "pending_amount": None}
        made, _ = player.limits.update_or_create(kind=kind, period=period, defaults=tightened)
        if limit and amount == limit.amount:
            return " ".join([_still(limit), dropped or say("Nothing changed.")])
        _keep(made, amount)
        return f"{_now(made)} {dropped}" if dropped else _now(made)
    if limit is None:
        words = {"kind": say(kind), "period": say(period)}
        return say("You have no {kind} limit for a {period} to lift. Nothing changed.", **words)
    since = limit.pending_from if limit.pending_amount == amount else None
    limit.pending_from, limit.pending_amount = since or clock.now() + COOLING_OFF, amount
    limit.save()
    asked = _ASKED[amount is None, since is not None]
    values = {"amount": show_money(amount or 0), "time": show_time(limit.pending_from)}
    return f"{_still(limit)} {say(asked, **values)}"


@transaction.atomic
def confirm_limit(player: User, kind: str, period: str) -> str:
    limit, since = _waiting(player, kind, period, "confirm")
    if clock.now() < since:
        raise Refusal(
            "cooling_off", say("You can confirm this from {time}.", time=show_time(since))
        )
    _keep(limit, limit.pending_amount)
    if limit.pending_amount is None:
        limit.delete()
        return say("Your {kind} limit for a {period} is lifted.", **_about(limit))
    limit.amount, limit.pending_from, limit.pending_amount = limit.pending_amount, None, None
    limit.save()
    return _now(limit)


@transaction.atomic
def cancel_change(player: User, kind: str, period: str) -> str:
    limit, _ = _waiting(player, kind, period, "cancel")
    limit.pending_from = limit.pending_amount = None
    limit.save()
    return " ".join([say("The change is cancelled."), _still(limit)])


def _waiting(player: User, kind: str, period: str, verb: str) -> tuple[Limit, datetime]:
    accounts.lock_wallet(player.pk)
    limit = player.limits.filter(kind=kind, period=period).first()
    if limit is None or limit.pending_from is None:
        raise Missing(f"change to {verb}")
    return limit, limit.pending_from


def _keep(limit: Limit, amount: int | None) -> None:
    about = {"kind": limit.kind, "period": limit.period, "amount": amount}
    LimitChange.objects.create(player_id=limit.player_id, at=clock.now(), **about)


def _about(limit: Limit) -> dict[str, str]:
    return {
        "kind": say(limit.kind),
        "period": say(limit.period),
        "amount": show_money(limit.amount),
    }


def _now(limit: Limit) -> str:
    return say("Your {kind} limit is now {amount} a {period}.", **_about(limit))


def _still(limit: Limit) -> str:
    return say("Your {kind} limit is still {amount} a {period}.", **_about(limit))


@transaction.atomic
def stay_away(player: User, days: int, *, exclude: bool) -> str:
    """Take a break, or self-exclude. Either can be made longer, and nobody can shorten it."""
    exclusions.lock()
    player.refresh_from_db(fields=["excluded_until", "break_until"])
    until, before = clock.now() + timedelta(days=days), _away(player, exclude)
    (exclusions.exclude if exclude else exclusions.start_break)(player, until)
    way, time = after = _away(player, exclude)
    return say((_ALREADY_AWAY if after == before else _NOW_AWAY)[way], time=time)


_NOW_AWAY = {
    "on_break": mark("You are now on a break until {time}."),
    "excluded": mark("You are now self-excluded until {time}."),
    "for_good": mark("You are now self-excluded permanently."),
}
_ALREADY_AWAY = {
    "on_break": mark("You are already on a break until {time}. Nothing changed."),
    "excluded": mark("You are already self-excluded until {time}. Nothing changed."),
    "for_good": mark("You are already self-excluded permanently. Nothing changed."),
}
_AWAY = {
    "on_break": mark("This account is on a break until {time}."),
    "excluded": mark("This account is self-excluded until {time}."),
    "for_good": mark("This account is self-excluded permanently."),
}


def _away(player: User, excluded: bool) -> tuple[str, str]:
    """In what way, and until when."""
    if excluded and player.excluded_for_good:
        return "for_good", ""
    until = player.excluded_until if excluded else player.break_until
    return "excluded" if excluded else "on_break", show_time(until) if until else ""


def why_barred(player: User, now: datetime) -> str:
    """The reason in words, and for how long. Empty for one who may play."""
    reason = player.barred(now)
    if reason in ("excluded", "on_break"):
        way, time = _away(player, reason == "excluded")
        return say(_AWAY[way], time=time)
    if reason:
        return say(BARRED[reason])
    refusal = identities.refusal_to_play(player.pk)
    return refusal.message if refusal else ""


def set_reminder(player: User, minutes: int) -> str:
    same, player.reminder_minutes = minutes == player.reminder_minutes, minutes
    player.save(update_fields=["reminder_minutes"])
    setting = say("Reminders are off.")
    if minutes:
        setting = say_count(
            "You will be reminded every minute.",
            "You will be reminded every {count} minutes.",
            minutes,
        )
    return " ".join([setting, say("Nothing changed.")]) if same else setting


def require_standing(player: User, now: datetime) -> None:
    if reason := player.barred(now):
        raise Forbidden(reason, why_barred(player, now))


def require_may_sit(player: User, now: datetime) -> None:
    require_standing(player, now)
    _require_not_ruled_out(player.pk)


def _require_not_ruled_out(player_id: int) -> None:
    if refusal := identities.refusal_to_play(player_id):
        raise refusal


def check_deposit(player_id: int, amount: int, now: datetime) -> None:
    _check(player_id, Limit.Kind.DEPOSIT, amount, now)
    identities.require_for_deposit(player_id)


def check_buy_in(player_id: int, amount: int, now: datetime) -> None:
    _check(player_id, Limit.Kind.LOSS, amount, now)
    _require_not_ruled_out(player_id)


def maximum_buy_in(player: User, minimum: int, maximum: int, now: datetime) -> int:
    """What to offer, of a table's range. Refuses one who may not bring even the minimum."""
    require_may_sit(player, now)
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
        why = say(
            "The {kind} limit of {amount} a {period} leaves room for {room},"
            " and this takes {needed}.",
            **_about(limit),
            room=show_money(max(room, 0)),
            needed=show_money(amount),
        )
        raise Refusal(f"{limit.kind}_limit", why)
    return room


def _start_of(period: str, now: datetime) -> datetime:
    today = calendar().day_of(now)
    back = {"day": 0, "week": today.weekday(), "month": today.day - 1}[period]
    return calendar().start_of(today - timedelta(days=back))

"""Corrections to a wallet, under dual control."""

from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet

from ... import books
from ...books import Posting, accounts
from ...controls import oversight, persons, policy
from ...core import clock
from ...core.days import calendar
from ...core.money import format_signed
from ...core.refusals import Invalid, Missing, Refusal
from ...core.tables import tables
from ...models import Adjustment, Transfer, User, WalletCall


@transaction.atomic
def ask(
    maker: User,
    player: User,
    amount: int,
    reason: str,
    key: str,
    round_id: int | None = None,
    note: str = "",
) -> Adjustment:
    """Post a small adjustment at once, and queue a larger one for a supervisor.

    A settled round is corrected only by an adjustment that names it. The player is told the
    reason, and only staff see the note.
    """
    if round_id is not None and not tables().played_in(player, round_id):
        raise Invalid("bad_round", f"{player.username} played in no ended round {round_id}.")
    if not amount:
        raise Invalid("bad_amount", "An adjustment of nothing changes nothing.")
    content = {
        "player_id": player.pk,
        "amount": amount,
        "reason": oversight.need_reason(reason),
        "round_id": round_id,
    }
    key = books.caller_key(maker.pk, key)
    accounts.lock_wallet(player.pk, along_with=accounts.ADJUSTMENTS)
    try:
        with transaction.atomic():
            adjustment = Adjustment.objects.create(
                key=key, note=note, asked_by=maker, asked_at=clock.now(), **content
            )
    except IntegrityError:
        first = Adjustment.objects.get(key=key)
        if (first.note or "") != note or any(getattr(first, n) != content[n] for n in content):
            went = f"An earlier request went through: {describe(first)} is {first.status}."
            raise Refusal("key_reused", f"{went} This one differs, and was not made.") from None
        return first
    after = content | ({"note": note} if note else {})
    oversight.log(maker, "ask_adjustment", f"adjustment:{adjustment.pk}", reason, after=after)
    if _is_small(adjustment):
        _approve(adjustment, maker)
    return adjustment


@transaction.atomic
def decide(supervisor: User, adjustment_id: int, approve: bool, reason: str = "") -> Adjustment:
    """Deciding the same way twice does nothing more."""
    adjustment = Adjustment.objects.select_for_update(no_key=True).filter(pk=adjustment_id).first()
    if adjustment is None:
        raise Missing("adjustment")
    if adjustment.status == (Adjustment.Status.POSTED if approve else Adjustment.Status.REJECTED):
        return adjustment
    if adjustment.status != Adjustment.Status.PENDING:
        raise already_decided(adjustment)
    if adjustment.decided_by_id:
        if not approve:
            raise already_decided(adjustment)
    elif not approve:
        adjustment.status = Adjustment.Status.REJECTED
        adjustment.decided_by, adjustment.decided_at = supervisor, clock.now()
        adjustment.save()
        change = {"status": "pending"}, {"status": "rejected"}
        oversight.log(
            supervisor, "reject_adjustment", f"adjustment:{adjustment.pk}", reason, *change
        )
    else:
        persons.require_different(
            [adjustment.asked_by_id],
            supervisor,
            f"adjustment:{adjustment.pk}",
            describe(adjustment),
            player_ids=[adjustment.player_id],
        )
        _approve(adjustment, supervisor, reason)
    return adjustment


def describe(adjustment: Adjustment) -> str:
    return f"the adjustment of {format_signed(adjustment.amount)} for {adjustment.player}"


def already_decided(adjustment: Adjustment) -> Refusal:
    status = "approved" if adjustment.status == Adjustment.Status.PENDING else adjustment.status
    done = f"{describe(adjustment)} is already {status}, by {adjustment.decided_by}"
    return Refusal("already_decided", f"Nothing was done: {done}.")


def pending(player: User) -> QuerySet[Adjustment]:
    return player.adjustments.filter(status=Adjustment.Status.PENDING).order_by("pk")


def lately(player: User, amount: int) -> QuerySet[Adjustment]:
    """Those that one of this amount might repeat: any pending, and its like of the last day."""
    since = clock.now() - timedelta(days=1)
    twins = Q(status=Adjustment.Status.POSTED, amount=amount, decided_at__gt=since)
    return player.adjustments.filter(Q(status=Adjustment.Status.PENDING) | twins).order_by("pk")


def made_with(maker: User, key: str) -> bool:
    return Adjustment.objects.filter(key=books.caller_key(maker.pk, key)).exists()


def _is_small(adjustment: Adjustment) -> bool:
    """A day's small adjustments add up, or a large one could be made in slices: by wallet, and if
    the policy says so by person and by cashier."""
    days, by_cashier = calendar(), policy.current().cashier_adjustments_above
    unapproved = Adjustment.objects.filter(
        status__in=(Adjustment.Status.POSTED, Adjustment.Status.PENDING),
        asked_by=F("decided_by"),
        asked_at__gte=days.start_of(days.day_of(adjustment.asked_at)),
    )

    def within(threshold: int, **whose: object) -> bool:
        amounts = unapproved.filter(**whose).values_list("amount", flat=True)
        return sum(map(abs, amounts)) + abs(adjustment.amount) <= threshold

    if by_cashier is None:
        return within(policy.wallet_adjustments_above(), player=adjustment.player_id)
    return within(by_cashier, asked_by=adjustment.asked_by_id) and within(
        policy.wallet_adjustments_above(), player__in=persons.accounts_of(adjustment.player_id)
    )


def _approve(adjustment: Adjustment, actor: User, why: str = "") -> None:
    """One that takes from an operator's player stays pending until their wallet has paid it."""
    player, amount, about = adjustment.player, adjustment.amount, {"round_id": adjustment.round_id}
    if player.operator_id and amount < 0:
        adjustment.decided_by = actor
        adjustment.save()
        oversight.log(actor, "approve_adjustment", f"adjustment:{adjustment.pk}", why)
        WalletCall.objects.open("debit", player, -amount, adjustment=adjustment, **about)
        return
    _post(adjustment, actor, why)
    if player.operator_id:
        WalletCall.objects.open("credit", player, amount, adjustment=adjustment, **about)


def collected(adjustment_id: int, debit: Posting) -> None:
    adjustment = Adjustment.objects.select_for_update(no_key=True).get(pk=adjustment_id)
    _post(adjustment, User.objects.get(pk=adjustment.decided_by_id or 0), "", debit)


def not_collected(adjustment_id: int, refusal: str) -> None:
    adjustment = Adjustment.objects.select_for_update(no_key=True).get(pk=adjustment_id)
    adjustment.status, adjustment.decided_at = Adjustment.Status.REJECTED, clock.now()
    adjustment.save()
    subject, operator = f"adjustment:{adjustment.pk}", str(adjustment.player.operator)
    change = {"status": "pending"}, {"status": "rejected", "operator": operator}
    oversight.log(None, "reject_adjustment", subject, refusal, *change)
    message = f"The wallet of {operator} refused {describe(adjustment)} ({refusal}). Nothing moved."
    oversight.alert("uncollected", subject, message, round_id=adjustment.round_id)


def _post(adjustment: Adjustment, actor: User, why: str, *funding: Posting) -> None:
    wallet = accounts.wallet(adjustment.player_id)
    source, destination = accounts.ADJUSTMENTS, wallet
    if adjustment.amount < 0:
        source, destination = destination, source
    posting = Posting(
        f"adjustment:{adjustment.pk}",
        Transfer.Kind.ADJUSTMENT,
        source,
        destination,
        abs(adjustment.amount),
        adjustment.player_id,
        actor.pk,
        adjustment.reason,
        round_id=adjustment.round_id,
    )
    posted = books.post([*funding, posting])
    adjustment.status, adjustment.transfer_id = Adjustment.Status.POSTED, posted.transfer_ids[-1]
    adjustment.decided_by, adjustment.decided_at = actor, posted.at
    adjustment.note = adjustment.note or ""  # One that waited through the upgrade is private too.
    adjustment.save()
    balance = posted.balances[wallet]
    change = {"balance": balance - adjustment.amount}, {"balance": balance}
    oversight.log(
        actor, "post_adjustment", f"adjustment:{adjustment.pk}", why or adjustment.reason, *change
    )

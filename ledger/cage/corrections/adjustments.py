"""Corrections to a wallet, under dual control."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, cast

from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.urls import reverse

from ... import books
from ...books import Posting, accounts
from ...controls import approvals, oversight, persons, policy
from ...core import clock
from ...core.days import calendar
from ...core.money import format_money, format_signed
from ...core.refusals import Caution, Invalid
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
        # Older adjustments have a null note.
        earlier = Adjustment.objects.filter(key=key).annotate(noted=Coalesce("note", Value("")))
        first = books.first_request(earlier, approvals.describe_status, noted=note, **content)
        return cast(Adjustment, first)
    approvals.ask(adjustment)
    if _is_small(adjustment):
        approvals.approve_alone(AdjustmentApproval(adjustment), maker)
    return adjustment


class AdjustmentApproval(approvals.Approval[Adjustment]):
    name, label = "adjustment", "Adjustment"
    may_be_alone = True

    def describe(self) -> str:
        return describe(self.request)

    def details(self) -> Iterator[str]:
        adjustment, player = self.request, self.request.player
        wallet = format_money(accounts.balance(accounts.wallet(player.pk)))
        yield f"It goes to {player.operator}." if player.operator else f"The wallet has {wallet}."
        for other in lately(player, adjustment.amount).exclude(pk=adjustment.pk):
            yield f"Another, of {format_signed(other.amount)}, is {other.status}."
        if adjustment.round_id:
            yield f"It corrects round {adjustment.round_id}."
        if adjustment.note:
            yield f"Staff note: {adjustment.note}"

    def url(self) -> str:
        return reverse("admin:player", args=self.player_ids())

    def player_ids(self) -> list[int]:
        return [self.request.player_id]

    def log_action(self, step: str) -> str:
        posted = self.request.status == Adjustment.Status.POSTED
        return "post_adjustment" if posted else super().log_action(step)

    def log_facts(self) -> dict[str, Any]:
        names = "player_id", "amount", "round_id", "note"
        return {name: value for name in names if (value := getattr(self.request, name))}

    def on_approved(self) -> None:
        """One that takes from an operator's player stays pending until their wallet has paid it."""
        adjustment, player = self.request, self.request.player
        about = {"adjustment": adjustment, "round_id": adjustment.round_id}
        if player.operator_id and adjustment.amount < 0:
            adjustment.status, adjustment.decided_at = Adjustment.Status.PENDING, None
            WalletCall.objects.open("debit", player, -adjustment.amount, **about)
            return
        self.before, self.after = _post(adjustment)
        if player.operator_id:
            WalletCall.objects.open("credit", player, adjustment.amount, **about)


def describe(adjustment: Adjustment) -> str:
    return f"the adjustment of {format_signed(adjustment.amount)} for {adjustment.player}"


def pending(player: User) -> QuerySet[Adjustment]:
    return player.adjustments.filter(status=Adjustment.Status.PENDING).order_by("pk")


def lately(player: User, amount: int) -> QuerySet[Adjustment]:
    """Those that one of this amount might repeat: any pending, and its like of the last day."""
    since = clock.now() - timedelta(days=1)
    twins = Q(status=Adjustment.Status.POSTED, amount=amount, decided_at__gt=since)
    return player.adjustments.filter(Q(status=Adjustment.Status.PENDING) | twins).order_by("pk")


def cautions(maker: User, player: User, amount: int, key: str) -> list[Caution]:
    """Warn of each other adjustment that this request might repeat."""
    return [
        Caution(
            "possible_duplicate",
            f"Another, of {format_signed(other.amount)}, is {other.status}."
            f" {other.asked_by} asked: “{other.reason}”.",
        )
        for other in lately(player, amount).exclude(key=books.caller_key(maker.pk, key))
    ]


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


def collected(adjustment_id: int, debit: Posting) -> None:
    adjustment = Adjustment.objects.select_for_update(no_key=True).get(pk=adjustment_id)
    change = _post(adjustment, debit)
    adjustment.save()
    subject = f"adjustment:{adjustment.pk}"
    oversight.log(adjustment.decided_by, "post_adjustment", subject, adjustment.reason, *change)


def not_collected(adjustment_id: int, refusal: str) -> None:
    adjustment = Adjustment.objects.select_for_update(no_key=True).get(pk=adjustment_id)
    adjustment.status, adjustment.decided_at = Adjustment.Status.REJECTED, clock.now()
    adjustment.save()
    subject, operator = f"adjustment:{adjustment.pk}", str(adjustment.player.operator)
    change = {"status": "pending"}, {"status": "rejected", "operator": operator}
    oversight.log(None, "reject_adjustment", subject, refusal, *change)
    message = f"The wallet of {operator} refused {describe(adjustment)} ({refusal}). Nothing moved."
    oversight.alert("uncollected", subject, message, round_id=adjustment.round_id)


def _post(adjustment: Adjustment, *funding: Posting) -> tuple[dict[str, Any], dict[str, Any]]:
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
        adjustment.decided_by_id,
        adjustment.reason,
        round_id=adjustment.round_id,
    )
    posted = books.post([*funding, posting])
    adjustment.status, adjustment.transfer_id = Adjustment.Status.POSTED, posted.transfer_ids[-1]
    adjustment.decided_at = posted.at
    adjustment.note = adjustment.note or ""  # One that waited through the upgrade is private too.
    balance = posted.balances[wallet]
    return {"balance": balance - adjustment.amount}, {"balance": balance}

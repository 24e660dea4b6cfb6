"""Reviews of winnings that came mostly from one player, and the money that waits for them.

The first money that the player takes out counts as those winnings. Otherwise a player who kept a
large balance could take them out, and leave only their own money behind.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from ..books import accounts
from ..books.chain import utc_text
from ..core import clock
from ..core.db import sql
from ..core.languages import say, show_time
from ..core.models import total_amount
from ..core.money import show_money
from ..core.tables import tables
from ..models import Entry, Review, User, WalletCall, Withdrawal
from . import holds, oversight, policy

LATELY, LASTS = timedelta(days=7), timedelta(hours=24)


class Waiting(NamedTuple):
    """What a player is told. It names nobody else."""

    amount: int
    # None if only a supervisor can end the wait.
    ends_at: datetime | None

    @property
    def message(self) -> str:
        amount = show_money(self.amount)
        if self.ends_at is None:
            return say("{amount} is waiting for a supervisor's review.", amount=amount)
        return say(
            "A review of {amount} of your winnings is under way. It ends by {time}, and that money"
            " is then released unless a supervisor puts it on hold.",
            amount=amount,
            time=show_time(self.ends_at),
        )


class _Basis(NamedTuple):
    """If any of this changes, the rounds must be read again."""

    threshold: int | None
    covered_until: datetime | None
    # The wallet's latest incoming entry. Later winnings cannot leave without a later one.
    last_paid_in: int | None


def running(player: User) -> QuerySet[Review]:
    return player.reviews.filter(ends_at__gt=clock.now(), amount__gt=0).order_by("pk")


class Check:
    """Decides how much of a payment must wait.

    Make it before the transaction, because it may read a week of rounds.
    """

    def __init__(self, player: User) -> None:
        self.player = player
        self._read(self._basis())

    def parts(self, amount: int) -> list[tuple[Review, int]]:
        """Return each review that some of this amount must wait for, with how much, oldest first.

        This opens a review if one is due. The caller has locked the wallet, and passes each part
        to `delay` in the same transaction.
        """
        if (basis := self._basis()) != self.basis:
            self._read(basis)
        if self.open_case:
            self.player.reviews.create(ends_at=clock.now() + LASTS, **self.open_case()._asdict())
        return _share_out(self.player, amount)

    def _basis(self) -> _Basis:
        paid_in = Entry.objects.filter(account__name=accounts.wallet(self.player.pk), amount__gt=0)
        return _Basis(
            policy.current().review_winnings_above,
            self.player.reviews.aggregate(at=Max("covers_until"))["at"],
            paid_in.aggregate(last=Max("sequence"))["last"],
        )

    def _read(self, basis: _Basis) -> None:
        self.basis, self.open_case = basis, None
        if basis.threshold is not None:
            since = max(lately := clock.now() - LATELY, basis.covered_until or lately)
            self.open_case = tables().find_winnings(self.player, since, basis.threshold)


def _share_out(player: User, amount: int) -> list[tuple[Review, int]]:
    """Set an amount against what each running review has left, after its earlier payments."""
    parts, put_back = [], (Withdrawal.Status.REJECTED, Withdrawal.Status.CANCELLED)
    for review in running(player):
        withdrawals = Withdrawal.objects.filter(review=review).exclude(status__in=put_back)
        calls = WalletCall.objects.pending().filter(review=review)
        left = review.amount - total_amount(withdrawals) - total_amount(calls)
        if (part := min(amount, left)) > 0:
            parts.append((review, part))
            amount -= part
    return parts


def reduce(review_id: int | None, amount: int) -> None:
    """Record that a correction has taken this much of a review's winnings."""
    Review.objects.filter(pk=review_id or 0).update(amount=F("amount") - amount)


def reduce_unclaimed(player: User, amount: int) -> None:
    """Like `reduce`, for winnings that are not yet part of any payment."""
    for review, part in _share_out(player, amount):
        reduce(review.pk, part)


def delay(review: Review, payment: Withdrawal | WalletCall) -> None:
    """Make a payment wait for the review, and log the key that its transfer will have."""
    payment.review = review
    payment.save()
    until = utc_text(review.ends_at)
    after = {"amount": payment.amount, "transfer": payment.transfer_key, "until": until}
    oversight.log(None, "delay_payment", f"case:{review.case_id}", after=after)


def end(case_id: int) -> None:
    now = clock.now()
    Review.objects.filter(case_id=case_id, ends_at__gt=now).update(ends_at=now)


def stopped_calls(since: datetime | None = None) -> Q:
    """Match the credits that wait for a review or a collusion case, now or at any time `since`."""
    review = Review.objects.filter(pk=OuterRef("review"), ends_at__gt=since or clock.now())
    stopped = Q(Exists(review))
    if policy.current().case_withdrawals_wait:
        stopped |= Q(tables().in_collusion_case(OuterRef("player"), since))
    return Q(stopped, type=WalletCall.Type.CREDIT)


def waiting(player: User) -> Waiting | None:
    if player.operator_id and policy.current().case_withdrawals_wait:
        credits = player.wallet_calls.pending().filter(type=WalletCall.Type.CREDIT)
        if amount := total_amount(credits.filter(tables().in_collusion_case(OuterRef("player")))):
            return Waiting(amount, None)
    if not sql.exists(Review, player_id=player.pk):
        return None
    freed = player.withdrawals.filter(status__in=(Withdrawal.Status.READY, Withdrawal.Status.PAID))
    left = [(r.ends_at, r.amount - total_amount(freed.filter(review=r))) for r in running(player)]
    ends = [at for at, amount in left if amount]
    if not ends:
        return None
    return Waiting(sum(amount for _, amount in left), None if holds.on(player) else max(ends))

"""What a correction could not take from a player, until it is repaid or written off."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.urls import reverse

from ... import books
from ...books import Posting, accounts
from ...controls import approvals, oversight
from ...core import clock
from ...core.languages import say
from ...core.money import format_money, show_money
from ...core.refusals import Invalid, Missing, Refusal
from ...models import Adjustment, Correction, Debt, Transfer, User, WalletCall, WriteOff

Status = WriteOff.Status


def with_sums(at: datetime | None = None) -> QuerySet[Any]:
    """Each debt with its `repaid`, `written_off` and `outstanding`, now or just before a moment.
    `collecting` is the part of the last that an operator's wallet has yet to answer for."""

    def total(rows: QuerySet[Any], which: Q) -> Coalesce:
        own = rows.filter(which, debt=OuterRef("pk")).values("debt")
        summed = Subquery(own.annotate(total=Sum("amount")).values("total"))
        return Coalesce(summed, 0, output_field=BigIntegerField())

    posted = Q(status="posted") & (Q(decided_at__lt=at) if at else Q())
    return Debt.objects.filter(Q(at__lt=at) if at else Q()).annotate(
        repaid=0 - total(Adjustment.objects.all(), posted),
        collecting=0 - total(Adjustment.objects.all(), Q(status="pending")),
        written_off=total(WriteOff.objects.all(), posted),
        outstanding=F("amount") - F("repaid") - F("written_off"),
    )


def outstanding(at: datetime | None = None) -> QuerySet[Any]:
    return with_sums(at).filter(outstanding__gt=0)


def owed_by(player: User) -> int:
    return sum(outstanding().filter(player=player).values_list("outstanding", flat=True))


def find(debt_id: int, asker: User) -> Any:
    """With its sums. A player finds only their own."""
    found = with_sums().select_related("player", "correction").filter(pk=debt_id).first()
    if found is None or not (asker.is_staff or found.player == asker):
        raise Missing("debt")
    return found


@transaction.atomic
def repay(actor: User, debt_id: int, amount: int, key: str) -> Adjustment:
    """From the player's wallet, by them or by staff. The correction was the approval for it."""
    debt, key = _lock(debt_id, actor), books.caller_key(actor.pk, key)
    earlier = Adjustment.objects.filter(key=key)
    if first := books.first_request(earlier, _describe_repayment, debt_id=debt.pk, amount=-amount):
        return first
    if amount > (left := debt.outstanding - debt.collecting):
        why = say("Only {amount} of this debt is left to repay.", amount=show_money(left))
        raise Invalid("bad_amount", why)
    made = take(debt, key, amount, actor if actor.is_staff else None)
    approvals.lapse_obsolete(approvals.waiting(WriteOff).filter(debt=debt))
    if actor.is_staff:
        after = {"debt": debt.pk, "amount": amount}
        oversight.log(actor, "collect_debt", f"user:{debt.player_id}", after=after)
    return made


def _describe_repayment(made: Adjustment) -> str:
    return say("a transfer of {amount}", amount=show_money(abs(made.amount)))


def take(debt: Debt, key: str, amount: int, actor: User | None) -> Adjustment:
    about = {"debt": debt, "round_id": debt.round_id}
    return adjust(debt.correction, key, debt.player, -amount, actor, **about)


def adjust(
    correction: Correction, key: str, player: User, amount: int, actor: User | None, **about: Any
) -> Adjustment:
    """An adjustment on a correction's authority, which reports and statements then count like any
    other. One that takes from an operator's player is pending until their wallet has answered."""
    made = correction.adjustments.create(
        key=key,
        player=player,
        amount=amount,
        reason=correction.reason,
        note=correction.note,
        asked_by=correction.asked_by,
        asked_at=clock.now(),
        decided_by=correction.decided_by,
        **about,
    )
    if amount > 0 or not player.operator_id:
        ends = accounts.ADJUSTMENTS, accounts.wallet(player.pk)
        route = Transfer.Kind.ADJUSTMENT, *(ends if amount > 0 else ends[::-1])
        who = player.pk, actor.pk if actor else None, made.reason
        posting = Posting(f"adjustment:{made.pk}", *route, abs(amount), *who, None, made.round_id)
        posted = books.post([posting])
        made.status, made.decided_at = Adjustment.Status.POSTED, posted.at
        made.transfer_id = posted.transfer_ids[0]
        made.save()
    if player.operator_id:
        kind = "credit" if amount > 0 else "debit"
        WalletCall.objects.open(kind, player, abs(amount), adjustment=made, round_id=made.round_id)
    return made


@transaction.atomic
def ask_write_off(maker: User, debt_id: int, reason: str) -> WriteOff:
    """Of all that is left when a second person approves. Asking again gives the one that waits."""
    reason, debt = oversight.need_reason(reason), _lock(debt_id, maker)
    if waiting := debt.write_offs.filter(status=Status.PENDING).first():
        return waiting  # type: ignore[no-any-return]
    asked = WriteOff(debt=debt, amount=_to_write_off(debt), reason=reason, asked_by=maker)
    return approvals.ask(asked)


class WriteOffApproval(approvals.Approval[WriteOff]):
    name, label = "write_off", "Write-off"
    log_actions = {"approve": "write_off_debt"}

    def describe(self) -> str:
        request = self.request
        left = self._debt().outstanding if request.is_waiting else request.amount
        return f"the write-off of {format_money(left)} owed by {request.debt.player}"

    def details(self) -> Iterator[str]:
        if not (player := self.request.debt.player).operator_id:
            yield f"The wallet has {format_money(accounts.balance(accounts.wallet(player.pk)))}."

    def url(self) -> str:
        return reverse("admin:debt", args=[self.request.debt_id])

    @property
    def log_subject(self) -> str:
        return f"user:{self.request.debt.player_id}"

    def log_facts(self) -> dict[str, int]:
        return {"debt": self.request.debt_id, "amount": self.request.amount}

    def player_ids(self) -> list[int]:
        return [self.request.debt.player_id]

    def why_obsolete(self) -> str:
        return "" if self._debt().outstanding else "The debt has been repaid."

    def lock(self) -> None:
        list(Debt.objects.select_for_update(no_key=True).filter(pk=self.request.debt_id))

    def on_approved(self) -> None:
        self.request.amount = _to_write_off(self._debt())

    def _debt(self) -> Any:
        return with_sums().get(pk=self.request.debt_id)


def _to_write_off(debt: Any) -> int:
    if debt.collecting:
        raise Refusal("collecting", "The operator's wallet has yet to answer for this debt.")
    if not debt.outstanding:
        raise Refusal("debt_settled", "Nothing is left of this debt.")
    return int(debt.outstanding)


def _lock(debt_id: int, asker: User) -> Any:
    """The sums are read after the wait, by a statement that sees what the last holder did."""
    list(Debt.objects.select_for_update(no_key=True).filter(pk=debt_id))
    return find(debt_id, asker)

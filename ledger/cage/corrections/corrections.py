"""One correction to several wallets, which a second person approves and which posts whole.

It gives in full. It takes what each wallet holds, and the rest is a debt. An operator's wallet is
never called inside a transaction, so all that is taken from its player starts as a debt, with a
debit on its way to repay it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from django.db import IntegrityError, transaction
from django.urls import reverse

from ... import books
from ...books import accounts
from ...controls import approvals, oversight
from ...core import clock
from ...core.models import get_or_missing
from ...core.money import MAX_AMOUNT, format_money, format_signed
from ...core.refusals import Invalid, Refusal
from ...core.tables import tables
from ...models import Adjustment, Correction, CorrectionLine, User
from . import debts

Status = Correction.Status


class Line(NamedTuple):
    player: User
    # Positive gives, and negative takes.
    amount: int
    round_id: int | None = None


@transaction.atomic
def propose(
    maker: User, subject: str, lines: Sequence[Line], reason: str, key: str, note: str = ""
) -> Correction:
    """`subject` is what it puts right, such as `round:7`, which can have one waiting at a time.
    The lines need not add up to nothing: the house pays or keeps the difference."""
    content = {"subject": subject, "reason": oversight.need_reason(reason), "note": note}
    wanted, key = _checked(lines), books.caller_key(maker.pk, key)
    try:
        with transaction.atomic():
            made = Correction.objects.create(
                key=key, asked_by=maker, asked_at=clock.now(), **content
            )
    except IntegrityError:
        earlier, same = Correction.objects.filter(key=key), {"line_set": set(wanted), **content}
        if first := books.first_request(earlier, approvals.describe_status, **same):
            return first
        other = describe(Correction(subject=subject)).capitalize()
        why = f"{other} that is already waiting must be decided first."
        raise Refusal("already_pending", why) from None
    CorrectionLine.objects.bulk_create(
        CorrectionLine(correction=made, player_id=player_id, amount=amount, round_id=round_id)
        for player_id, amount, round_id in wanted
    )
    return approvals.ask(made)


class CorrectionApproval(approvals.Approval[Correction]):
    name, label = "correction", "Correction"
    log_actions = {"approve": "post_correction"}

    def describe(self) -> str:
        return f"{describe(self.request)} ({', '.join(changes(self.request))})"

    def details(self) -> Iterator[str]:
        correction, totals = self.request, self.request.totals()
        if cost := sum(totals.values()):
            yield f"The house {'pays' if cost > 0 else 'keeps'} {format_money(abs(cost))}."
        for player, amount in totals.items():
            short = -amount - accounts.balance(accounts.wallet(player.pk))
            if player.operator_id and amount < 0:
                yield f"{player} will owe theirs until the wallet of {player.operator} pays it."
            elif short > 0:
                yield f"The wallet of {player} is {format_money(short)} short, which is a debt."
        for earlier in Correction.objects.filter(subject=correction.subject, status="posted"):
            yield f"Already posted: {', '.join(changes(earlier))}."
        if correction.note:
            yield f"Staff note: {correction.note}"

    def url(self) -> str:
        kind, _, number = self.request.subject.partition(":")
        route = {"round": "round", "case": "admin:case"}.get(kind)
        return reverse(route, args=[number]) if route else reverse("admin:corrections")

    @property
    def log_subject(self) -> str:
        return self.request.subject

    def log_facts(self) -> dict[str, Any]:
        correction = self.request
        return {
            "correction": correction.pk,
            "changes": changes(correction),
            "note": correction.note,
        }

    def player_ids(self) -> list[int]:
        return [player.pk for player in self.request.totals()]

    def on_approved(self) -> None:
        _post(self.request, cast(User, self.request.decided_by))
        left = self.request.debts.order_by("pk")
        self.after = {"debts": [f"{debt.player} {format_signed(-debt.amount)}" for debt in left]}


@transaction.atomic
def in_place_of(supervisor: User, adjustment_id: int, reason: str = "") -> Correction:
    """Approve a waiting adjustment that a wallet may not cover, by a correction in its place."""
    found = get_or_missing(
        Adjustment.objects.select_for_update(no_key=True).filter(pk=adjustment_id), "adjustment"
    )
    subject = f"adjustment:{found.pk}"
    if made := Correction.objects.filter(subject=subject).first():
        return made
    if found.status != Adjustment.Status.PENDING or found.decided_by_id:
        raise approvals.already_decided(found)
    if found.amount > 0:
        raise Invalid("bad_amount", "Only an adjustment that takes can leave a debt.")
    asked = {"asked_by": found.asked_by, "asked_at": found.asked_at, "reason": found.reason}
    made = Correction.objects.create(key=subject, subject=subject, note=found.note or "", **asked)
    made.lines.create(player=found.player, amount=found.amount, round_id=found.round_id)
    approvals.decide(Adjustment, supervisor, found.pk, False, f"Replaced by correction {made.pk}")
    return approvals.decide(Correction, supervisor, made.pk, True, reason)


def changes(correction: Correction) -> list[str]:
    return [f"{player} {format_signed(amount)}" for player, amount in correction.totals().items()]


def describe(correction: Correction) -> str:
    return f"the correction of {correction.title}"


def _checked(lines: Sequence[Line]) -> list[tuple[int, int, int | None]]:
    seen = set()
    for player, amount, round_id in lines:
        if (player, round_id) in seen:
            raise Invalid("bad_lines", f"{player} is listed twice.")
        seen.add((player, round_id))
        if abs(amount) > MAX_AMOUNT:
            raise Invalid("bad_amount", f"The amount for {player} is too large.")
        if round_id is not None and not tables().played_in(player, round_id):
            raise Invalid("bad_round", f"{player} played in no ended round {round_id}.")
    if wanted := [(line.player.pk, line.amount, line.round_id) for line in lines if line.amount]:
        return wanted
    raise Invalid("bad_amount", "A correction of nothing changes nothing. Give an amount.")


def _post(correction: Correction, supervisor: User) -> None:
    """What is given goes first, so that a player who also gains pays out of that."""
    lines = list(correction.lines.select_related("player").order_by("-amount", "pk"))
    players = {line.player for line in lines}
    held = accounts.lock_wallets([each.pk for each in players], along_with=accounts.ADJUSTMENTS)
    for line in lines:
        player = line.player
        # An operator's player has a wallet here only for what is on its way to them.
        amount = max(line.amount, 0 if player.operator_id else -held[player.pk])
        held[player.pk] += amount
        if amount:
            key = f"correction:{line.pk}"
            debts.adjust(correction, key, player, amount, supervisor, round_id=line.round_id)
        if short := amount - line.amount:
            debt = correction.debts.create(
                player=player, amount=short, round_id=line.round_id, at=clock.now()
            )
            if player.operator_id:
                debts.take(debt, f"debt:{debt.pk}", short, supervisor)

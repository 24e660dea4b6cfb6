"""Corrections to several wallets at once, and the debts that they leave."""

from django.db import models
from django.db.models import Q

from ...books.models import Transfer
from ...controls.models import Request, status_field
from ...core.models import AppendOnly
from ...users.models.accounts import User


class PostedRequest(Request):
    """A request whose word for approved is `posted`."""

    class Status(models.TextChoices):
        PENDING = "pending"
        POSTED = "posted"
        REJECTED = "rejected"
        LAPSED = "lapsed"

    APPROVED = Status.POSTED
    status = status_field(Status)

    class Meta:
        abstract = True


class Correction(PostedRequest):
    """Its lines post together, as `adjustments` and `debts`. Its players are told the reason."""

    handled_by = "ledger.cage.corrections.corrections.CorrectionApproval"

    key = models.CharField(max_length=160, unique=True)
    # What it puts right, such as `round:7`.
    subject = models.CharField(max_length=60, db_index=True)
    # For staff alone.
    note = models.CharField(max_length=500, default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject"], condition=Q(status="pending"), name="one_pending_correction"
            )
        ]

    @property
    def title(self) -> str:
        return self.subject.replace(":", " ")

    @property
    def line_set(self) -> set[tuple[int, int, int | None]]:
        return set(self.lines.values_list("player", "amount", "round_id"))

    def totals(self) -> dict[User, int]:
        """For each player, over all of its rounds."""
        summed: dict[User, int] = {}
        for line in sorted(self.lines.all(), key=lambda line: line.pk):
            summed[line.player] = summed.get(line.player, 0) + line.amount
        return summed


class CorrectionLine(AppendOnly):
    """Positive gives to the player, and negative takes from them."""

    correction = models.ForeignKey(Correction, models.PROTECT, related_name="lines")
    player = models.ForeignKey(User, models.PROTECT, related_name="+")
    amount = models.BigIntegerField()
    round_id = models.BigIntegerField("round", null=True, db_index=True)


class Debt(AppendOnly):
    """What a correction could not take. Its `repayments` and `write_offs` bring it down."""

    correction = models.ForeignKey(Correction, models.PROTECT, related_name="debts")
    player = models.ForeignKey(User, models.PROTECT, related_name="debts")
    amount = models.BigIntegerField()
    round_id = models.BigIntegerField("round", null=True, db_index=True)
    at = models.DateTimeField(db_index=True)


class WriteOff(PostedRequest):
    handled_by = "ledger.cage.corrections.debts.WriteOffApproval"

    debt = models.ForeignKey(Debt, models.PROTECT, related_name="write_offs")
    # What was left of the debt when this was asked for, and then when it was approved.
    amount = models.BigIntegerField()


class Adjustment(PostedRequest):
    """A correction to a player's wallet: positive gives, negative takes."""

    handled_by = "ledger.cage.corrections.adjustments.AdjustmentApproval"

    key = models.CharField(max_length=160, unique=True)
    player = models.ForeignKey(User, models.PROTECT, related_name="adjustments")
    amount = models.BigIntegerField()
    # For staff alone. Null in the first release, which told the reason to all in the round.
    note = models.CharField(max_length=500, null=True, blank=True)  # noqa: DJ001
    round_id = models.BigIntegerField("round", null=True, db_index=True)
    transfer = models.OneToOneField(Transfer, models.PROTECT, null=True, related_name="+")
    # The correction that it is a part of, and the debt that it repays, if any.
    correction = models.ForeignKey(
        "Correction", models.PROTECT, null=True, related_name="adjustments"
    )
    debt = models.ForeignKey("Debt", models.PROTECT, null=True, related_name="repayments")

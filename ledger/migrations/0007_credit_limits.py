"""Gives every operator a credit limit, and the books accounts for settlements."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone

from ledger.core.money import like_dollars


def alert_on_old_balances(apps: Any, _: Any) -> None:
    """No payment was ever recorded, so the books show an operator's whole history as unpaid."""
    accounts = apps.get_model("ledger", "Account").objects
    for operator in apps.get_model("ledger", "Operator").objects.order_by("pk"):
        subject = f"operator:{operator.pk}"
        if any(abs(each.balance) >= like_dollars(50_000) for each in accounts.filter(name=subject)):
            message = (
                f"The unsettled balance of {operator.name} is as large as its new credit limit,"
                " because the house did not record payments until now. A manager should record"
                " all earlier payments as one settlement, under Operators. Its players cannot buy"
                " in while it owes more than its limit."
            )
            apps.get_model("ledger", "Alert").objects.get_or_create(
                kind="credit",
                subject=subject,
                resolved_at=None,
                defaults={"message": message, "raised_at": timezone.now()},
            )


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0006_encrypt_at_rest"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="account",
            name="no_overdraft",
        ),
        migrations.AddField(
            model_name="operator",
            name="chosen_credit_limit",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="account",
            name="kind",
            field=models.CharField(
                choices=[
                    ("wallet", "Wallet"),
                    ("seat", "Seat"),
                    ("wagers", "Wagers"),
                    ("house", "House"),
                    ("commission", "Commission"),
                    ("cage", "Cage"),
                    ("adjustments", "Adjustments"),
                    ("operator", "Operator"),
                    ("payable", "Payable"),
                    ("drawer", "Drawer"),
                    ("variance", "Variance"),
                    ("settled", "Settled"),
                    ("settlements", "Settlements"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="transfer",
            name="kind",
            field=models.CharField(
                choices=[
                    ("deposit", "Deposit"),
                    ("withdrawal", "Withdrawal"),
                    ("adjustment", "Adjustment"),
                    ("buy_in", "Buy-in"),
                    ("cash_out", "Cash-out"),
                    ("ante", "Ante"),
                    ("bonus", "Bonus"),
                    ("bet", "Bet"),
                    ("call", "Call"),
                    ("raise", "Raise"),
                    ("match", "Match"),
                    ("refund", "Refund"),
                    ("collect", "Collect"),
                    ("payout", "Payout"),
                    ("commission", "Commission"),
                    ("debit", "From the operator"),
                    ("credit", "To the operator"),
                    ("set_aside", "Set aside for a withdrawal"),
                    ("put_back", "No longer set aside"),
                    ("variance", "Variance"),
                    ("settlement", "Settlement"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("balance__gte", 0),
                    ("kind__in", ["house", "cage", "adjustments", "drawer", "variance"]),
                    ("kind__in", ["operator", "settled", "settlements"]),
                    _connector="OR",
                ),
                name="no_overdraft",
            ),
        ),
        migrations.RunPython(alert_on_old_balances, migrations.RunPython.noop),
    ]

"""Turns on each control that an existing house never set. A new house has them on already."""

from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone

from ledger.core.money import Currency, like_dollars

DOLLARS = {
    "withdrawal_approval_above": 2_000,
    "cashier_withdrawals_above": 10_000,
    "unchecked_deposits_above": 2_000,
    "cashier_adjustments_above": 50,
    "cash_alert_above": 10_000,
}
OTHERS = {
    "hours_after_reset": 72,
    "dormant_days": 30,
    "suspended_withdrawals_wait": True,
    "case_withdrawals_wait": True,
    "withdrawals_are_final": True,
    "identity_before_deposit": True,
    "minimum_age": 18,
    "refuse_duplicates": True,
    "maker_is_same_person": True,
}


def log(apps: Any, action: str, subject: str, reason: str, before: Any, after: Any) -> None:
    apps.get_model("ledger", "LogLine").objects.create(
        at=timezone.now(), action=action, subject=subject, reason=reason, before=before, after=after
    )


def turn_on_controls(apps: Any, _: Any) -> None:
    house = apps.get_model("ledger", "House").objects.filter(is_demo=False).first()
    if house is None:
        return
    unit = Currency(house.currency, "", house.minor_unit_digits)
    recommended = {name: like_dollars(sum_, unit) for name, sum_ in DOLLARS.items()} | OTHERS
    changes = apps.get_model("ledger", "LogLine").objects.filter(
        subject="house", action="set_policy"
    )
    chosen = {name for after in changes.values_list("after", flat=True) for name in after}
    policy, _ = apps.get_model("ledger", "Policy").objects.get_or_create(pk=1)
    before = {
        name: value
        for name in recommended
        if name not in chosen and ((value := getattr(policy, name)) is None or value is False)
    }
    if not before:
        return
    after = {name: recommended[name] for name in before}
    vars(policy).update(after)
    policy.save()
    reason = "The upgrade turned on the controls that were never set"
    log(apps, "set_policy", "house", reason, before, after)
    if "maker_is_same_person" in after:
        confirm_existing_staff(apps)


def confirm_existing_staff(apps: Any) -> None:
    """They have counted as separate people until now. If one manager made them all, the new
    control would leave nobody who could approve a request or confirm an account."""
    actions = "create_staff", "reset_credentials", "confirm_staff"
    lines = apps.get_model("ledger", "LogLine").objects.filter(action__in=actions).order_by("pk")
    has_maker = {
        line.subject: line.actor_id and line.action != "confirm_staff"
        for line in lines
        if line.subject != f"user:{line.actor_id}"
    }
    reason = "The account was in use before the upgrade turned on the control on staff accounts"
    for subject in filter(has_maker.get, has_maker):
        log(apps, "confirm_staff", subject, reason, {"confirmed": False}, {"confirmed": True})


def note_a_second_supervisor(apps: Any, _: Any) -> None:
    """A house that has ever had two supervisors gets no self-approval."""
    held = Q(is_superuser=True) | Q(groups__name="supervisor")
    users = apps.get_model("ledger", "User").objects
    supervisors = {f"user:{pk}" for pk in users.filter(held).values_list("pk", flat=True)}
    lines = apps.get_model("ledger", "LogLine").objects
    for line in lines.filter(action__in=("create_staff", "change_staff")):
        if any("supervisor" in side.get("roles", ()) for side in (line.before, line.after)):
            supervisors.add(line.subject)
    if len(supervisors) > 1:
        reason = "The house had a second supervisor before the upgrade"
        log(apps, "end_self_approval", "supervisors", reason, {}, {"may_confirm": False})


class Migration(migrations.Migration):
    dependencies = [("ledger", "0004_more_controls")]

    operations = [
        migrations.RunPython(turn_on_controls, migrations.RunPython.noop),
        migrations.RunPython(note_a_second_supervisor, migrations.RunPython.noop),
    ]

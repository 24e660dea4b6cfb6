"""Gives withdrawals and variances their requests, and copies state out of the staff log."""

from typing import Any

from django.db import migrations


def add_requests(apps: Any, _: Any) -> None:
    referrals, variances = (
        apps.get_model("ledger", name).objects for name in ("Referral", "Variance")
    )
    for each in apps.get_model("ledger", "Withdrawal").objects.order_by("pk").iterator():
        decision = {}
        if each.approved_by_id:
            decision = _decision("approved", each.approved_by_id, each.approved_at)
        elif each.status == "rejected" and each.causes:
            decision = _decision("rejected", each.ended_by_id, each.ended_at)
        if decision or each.status == "waiting":
            asked = {"asked_by_id": each.asked_by_id, "asked_at": each.asked_at}
            referrals.create(withdrawal=each, reason=each.reason, **asked, **decision)
    for shift in apps.get_model("ledger", "Shift").objects.order_by("pk").iterator():
        at = shift.transfer.at if shift.transfer_id else shift.closed_at
        decision = _decision("approved", shift.approved_by_id, at) if shift.approved_by_id else {}
        if decision or shift.status == "counted":
            asked = {"asked_by_id": shift.counted_by_id, "asked_at": shift.counted_at}
            variances.create(shift=shift, **asked, **decision)


def _decision(status: str, by_id: int, at: Any) -> dict[str, Any]:
    return {"status": status, "decided_by_id": by_id, "decided_at": at}


def copy_from_the_log(apps: Any, _: Any) -> None:
    users = apps.get_model("ledger", "User").objects
    lines = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    about_users = lines.filter(subject__startswith="user:")
    for credential in ("password", "authenticator"):
        for line in about_users.filter(action=f"reset_{credential}"):
            users.filter(pk=line.subject[5:]).update(**{f"{credential}_reset_at": line.at})
    for line in about_users.filter(
        action__in=("create_staff", "reset_credentials", "confirm_staff")
    ):
        if line.subject != f"user:{line.actor_id}":
            maker = None if line.action == "confirm_staff" else line.actor_id
            users.filter(pk=line.subject[5:]).update(maker=maker)
    last = lines.filter(subject="supervisors").last()
    if last and last.action == "end_self_approval":
        stage = "confirming" if last.after["may_confirm"] else "ended"
        apps.get_model("ledger", "House").objects.update(self_approval=stage)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0013_approvals")]

    operations = [
        migrations.RunPython(add_requests, migrations.RunPython.noop),
        migrations.RunPython(copy_from_the_log, migrations.RunPython.noop),
    ]

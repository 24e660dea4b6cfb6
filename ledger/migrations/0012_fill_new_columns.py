"""Fills the new tables and columns, mostly from the staff log."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def copy_restores(apps: Any, _: Any) -> None:
    """Copies past restores, and what each reconciliation booked, out of the staff log."""
    log = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    for line in log.filter(subject="database", action="restore"):
        apps.get_model("ledger", "Restore").objects.get_or_create(at=line.at)
    for each in apps.get_model("ledger", "Reconciliation").objects.all():
        lines = log.filter(subject=f"restore:{each.pk}", action="reconcile_restore")
        each.booked = [text for line in lines for text in line.after["booked"]]
        each.save()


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


def copy_account_facts(apps: Any, _: Any) -> None:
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


def copy_who_stopped_gaming(apps: Any, _: Any) -> None:
    """Copies who last stopped gaming, when and why, out of the staff log."""
    log = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    if line := log.filter(subject="house", action="stop_gaming").last():
        houses = apps.get_model("ledger", "House").objects
        houses.update(stopped_by=line.actor_id, stopped_at=line.at, stop_reason=line.reason[:500])


def find_unsent(apps: Any, _: Any) -> None:
    """Marks the pending credits that no worker has ever tried to send, such as those on hold."""
    # A worker moves `due_at` before it sends a call, but a restore can undo that.
    restores = apps.get_model("ledger", "Restore").objects.filter(at__gte=OuterRef("created_at"))
    credits = apps.get_model("ledger", "WalletCall").objects.filter(type="credit", status="pending")
    credits.filter(~Exists(restores), failures=0, due_at=F("created_at")).update(maybe_sent=False)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0011_requests_and_restrictions")]

    operations = [
        migrations.RunPython(copy_restores, migrations.RunPython.noop),
        migrations.RunPython(add_requests, migrations.RunPython.noop),
        migrations.RunPython(copy_account_facts, migrations.RunPython.noop),
        migrations.RunPython(copy_who_stopped_gaming, migrations.RunPython.noop),
        migrations.RunPython(find_unsent, migrations.RunPython.noop),
    ]

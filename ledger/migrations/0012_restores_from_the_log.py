"""Copies past restores, and what each reconciliation booked, out of the staff log."""

from typing import Any

from django.db import migrations


def copy_from_the_log(apps: Any, _: Any) -> None:
    log = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    for line in log.filter(subject="database", action="restore"):
        apps.get_model("ledger", "Restore").objects.get_or_create(at=line.at)
    for each in apps.get_model("ledger", "Reconciliation").objects.all():
        lines = log.filter(subject=f"restore:{each.pk}", action="reconcile_restore")
        each.booked = [text for line in lines for text in line.after["booked"]]
        each.save()


class Migration(migrations.Migration):
    dependencies = [("ledger", "0011_restore_records")]

    operations = [migrations.RunPython(copy_from_the_log, migrations.RunPython.noop)]

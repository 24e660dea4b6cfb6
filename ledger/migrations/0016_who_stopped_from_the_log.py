"""Copies who last stopped gaming, when and why, out of the staff log."""

from typing import Any

from django.db import migrations


def copy_from_the_log(apps: Any, _: Any) -> None:
    log = apps.get_model("ledger", "LogLine").objects.order_by("pk")
    if line := log.filter(subject="house", action="stop_gaming").last():
        houses = apps.get_model("ledger", "House").objects
        houses.update(stopped_by=line.actor_id, stopped_at=line.at, stop_reason=line.reason[:500])


class Migration(migrations.Migration):
    dependencies = [("ledger", "0015_who_stopped_gaming")]

    operations = [migrations.RunPython(copy_from_the_log, migrations.RunPython.noop)]

"""Marks the pending credits that no worker has ever tried to send, such as those on hold."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def find_unsent(apps: Any, _: Any) -> None:
    # A worker moves `due_at` before it sends a call, but a restore can undo that.
    restores = apps.get_model("ledger", "Restore").objects.filter(at__gte=OuterRef("created_at"))
    credits = apps.get_model("ledger", "WalletCall").objects.filter(type="credit", status="pending")
    credits.filter(~Exists(restores), failures=0, due_at=F("created_at")).update(maybe_sent=False)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0018_corrections_take_first")]

    operations = [migrations.RunPython(find_unsent, migrations.RunPython.noop)]

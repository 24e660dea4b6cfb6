"""Stores each session under a hash of its cookie. Everybody stays signed in."""

from hashlib import sha256
from typing import Any

from django.db import migrations


def hash_keys(apps: Any, _: Any) -> None:
    for model in ("sessions.Session", "ledger.SignIn"):
        rows = apps.get_model(model).objects
        for key in list(rows.values_list("session_key", flat=True)):
            rows.filter(session_key=key).update(session_key=sha256(key.encode()).hexdigest()[:40])


class Migration(migrations.Migration):
    dependencies = [("ledger", "0009_restores"), ("sessions", "0001_initial")]

    # Going back signs everybody out.
    operations = [migrations.RunPython(hash_keys, migrations.RunPython.noop)]

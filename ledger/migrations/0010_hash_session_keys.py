"""Ends every session, since each is now stored under a hash of its cookie.

An old session holds its cookie in its data as well as in its key, so none can be kept.
"""

from typing import Any

from django.db import migrations


def end_sessions(apps: Any, _: Any) -> None:
    for model in ("sessions.Session", "ledger.SignIn"):
        apps.get_model(model).objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("ledger", "0009_restores"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(end_sessions, migrations.RunPython.noop)]

"""Wipes what django-axes kept of forms and queries, which could hold passwords in clear."""

from typing import Any

from django.db import migrations


def forget(apps: Any, schema_editor: Any) -> None:
    names = apps.get_model("ledger", "User").objects.values("folded_name")
    attempts = apps.get_model("axes", "AccessAttempt").objects
    attempts.update(get_data="", post_data="")
    # A name that is nobody's may be a password, typed in the wrong box.
    attempts.exclude(username__in=names).delete()
    apps.get_model("axes", "AccessFailureLog").objects.exclude(username__in=names).delete()


class Migration(migrations.Migration):
    dependencies = [("axes", "0009_add_session_hash"), ("ledger", "0001_initial")]
    operations = [migrations.RunPython(forget, migrations.RunPython.noop)]

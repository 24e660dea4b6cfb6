from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def drop_old_guards(apps: Any, schema_editor: Any) -> None:
    """The next migration moves these tables' rows. `migrate` ends by installing the new guards."""
    for table in ("games_deck", "games_step"):
        on = f" ON {table}" if schema_editor.connection.vendor == "postgresql" else ""
        for verb in ("update", "delete"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{verb}{on}")


class Migration(migrations.Migration):
    dependencies = [("games", "0007_causes_replace_measures")]

    operations = [
        migrations.RunPython(drop_old_guards, migrations.RunPython.noop),
        migrations.CreateModel(
            name="Archive",
            fields=[
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="archive",
                        serialize=False,
                        to="games.round",
                    ),
                ),
                ("body", models.BinaryField()),
                ("previous", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
            ],
            options={"abstract": False},
        ),
        migrations.AddField(
            "table", "step_count", models.PositiveIntegerField(db_default=0, default=0)
        ),
        migrations.AddField(
            "table", "chain_head", models.CharField(db_default="", default="", max_length=64)
        ),
    ]

from typing import Any

from django.db import migrations, models


def drop_old_guards(apps: Any, schema_editor: Any) -> None:
    """These two refused every change. `migrate` ends by installing those that allow one."""
    for table in ("games_deck", "games_step"):
        on = f" ON {table}" if schema_editor.connection.vendor == "postgresql" else ""
        schema_editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_update{on}")


class Migration(migrations.Migration):
    dependencies = [("games", "0009_totals_and_closes")]

    operations = [
        migrations.RunPython(drop_old_guards, drop_old_guards),
        *(
            migrations.AddField(model, "hidden", models.BinaryField(null=True))
            for model in ("cardread", "deck", "step")
        ),
    ]

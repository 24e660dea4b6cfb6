from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ledger", "0012_fill_new_columns")]

    operations = [
        migrations.RemoveIndex("entry", "entries_by_time"),
        migrations.AddIndex(
            "entry", models.Index(fields=["account", "at"], name="entries_by_time")
        ),
    ]

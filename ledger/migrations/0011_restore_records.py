from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ledger", "0010_hash_session_keys")]

    operations = [
        migrations.CreateModel(
            name="Restore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
            ],
            options={"abstract": False},
        ),
        migrations.AddField("reconciliation", "booked", models.JSONField(default=list)),
    ]

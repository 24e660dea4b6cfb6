import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0004_cards_from_a_reader"),
    ]

    operations = [
        migrations.AddField(
            model_name="replacement",
            name="decision_reason",
            field=models.CharField(default="", max_length=500),
        ),
        migrations.AddField(
            model_name="voidrequest",
            name="decision_reason",
            field=models.CharField(default="", max_length=500),
        ),
        migrations.AlterField(
            model_name="replacement",
            name="decided_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AlterField(
            model_name="voidrequest",
            name="decided_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.CreateModel(
            name="Guess",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.CharField(max_length=30)),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="guesses",
                        to="games.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="table",
            name="unpushed",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="seat",
            name="barred",
            field=models.CharField(db_default="", default="", max_length=20),
        ),
        migrations.AddField(
            model_name="round",
            name="void_asked",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]

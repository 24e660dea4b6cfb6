import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import games.models.streams


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0005_simulated_tables"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="round",
            name="deck",
            field=models.CharField(
                choices=[
                    ("sealed", "Shuffled and sealed by software"),
                    ("real", "Real cards, dealt by hand"),
                ],
                default="sealed",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="next_card",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="notes",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="deck",
            field=models.CharField(
                choices=[
                    ("sealed", "Shuffled and sealed by software"),
                    ("real", "Real cards, dealt by hand"),
                ],
                default="sealed",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="table",
            name="reader_only",
            field=models.BooleanField(
                default=False, verbose_name="face-down cards may not be typed or tapped"
            ),
        ),
        migrations.AddField(
            model_name="table",
            name="stream_url",
            field=models.CharField(
                blank=True,
                default="",
                max_length=500,
                validators=[games.models.streams.validate_stream_url],
                verbose_name="video stream",
            ),
        ),
        migrations.CreateModel(
            name="CardCode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code_map", models.CharField(max_length=40)),
                ("code", models.CharField(db_index=True, max_length=64)),
                ("card", models.CharField(max_length=2)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("code_map", "card"), name="one_code_a_card")
                ],
            },
        ),
        migrations.CreateModel(
            name="CardRead",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.CharField(max_length=10)),
                ("position", models.PositiveSmallIntegerField()),
                ("seat", models.SmallIntegerField(null=True)),
                ("card", models.CharField(max_length=2)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("reader", "Reader"),
                            ("shoe", "Shoe"),
                            ("typed", "Typed"),
                            ("practice", "Practice"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("reason", models.CharField(default="", max_length=500)),
                ("keeps", models.PositiveSmallIntegerField(null=True)),
                (
                    "approved_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dealer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="card_reads",
                        to="games.round",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Replacement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                ("hidden", models.BinaryField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("reader", "Reader"),
                            ("shoe", "Shoe"),
                            ("typed", "Typed"),
                            ("practice", "Practice"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(max_length=500)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("lapsed", "Lapsed"),
                        ],
                        db_index=True,
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("asked_at", models.DateTimeField()),
                ("paused_at", models.DateTimeField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "asked_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacements",
                        to="games.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shoe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shoes",
                        to="games.table",
                    ),
                ),
            ],
        ),
    ]

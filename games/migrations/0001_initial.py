import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import games.models.rounds


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ledger", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Outage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("began_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField(unique=True)),
                ("until", models.DateTimeField(unique=True)),
                ("body", models.TextField()),
                ("signature", models.CharField(max_length=128)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("pack", "Audit pack"),
                            ("entries", "Entries"),
                            ("wagers", "Wagers"),
                        ],
                        max_length=10,
                    ),
                ),
                ("format", models.CharField(max_length=4)),
                ("first_day", models.DateField(null=True)),
                ("last_day", models.DateField(null=True)),
                ("filters", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("building", "Building"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("asked_at", models.DateTimeField()),
                ("started_at", models.DateTimeField(null=True)),
                (
                    "asked_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("finished", "Finished"),
                            ("void", "Void"),
                            ("unplayed", "Unplayed"),
                        ],
                        default="live",
                        max_length=10,
                    ),
                ),
                ("game", models.CharField(max_length=30)),
                ("game_version", models.PositiveSmallIntegerField()),
                ("terms", models.JSONField()),
                ("clocks", models.JSONField(default=dict)),
                ("seats", models.JSONField(default=list)),
                ("button", models.PositiveSmallIntegerField(null=True)),
                ("draw", models.JSONField(null=True)),
                ("commitment", models.CharField(max_length=64)),
                ("cuts", models.JSONField(default=dict)),
                ("set_aside", models.JSONField(default=list)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(db_index=True, null=True)),
                ("house", models.BigIntegerField(default=0, verbose_name="house result")),
                ("commission", models.BigIntegerField(default=0)),
                (
                    "dealer",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Table",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                ("game", models.CharField(max_length=30)),
                ("terms", models.JSONField(blank=True, default=dict)),
                ("capacity", models.PositiveSmallIntegerField(verbose_name="seats")),
                (
                    "pace",
                    models.CharField(
                        choices=[
                            ("auto", "Rounds start by themselves"),
                            ("dealer", "The dealer starts each round"),
                        ],
                        default="auto",
                        max_length=10,
                    ),
                ),
                (
                    "bet_seconds",
                    models.PositiveSmallIntegerField(
                        default=15,
                        validators=[
                            django.core.validators.MinValueValidator(3),
                            django.core.validators.MaxValueValidator(600),
                        ],
                        verbose_name="seconds to ante",
                    ),
                ),
                (
                    "decide_seconds",
                    models.PositiveSmallIntegerField(
                        default=25,
                        validators=[
                            django.core.validators.MinValueValidator(3),
                            django.core.validators.MaxValueValidator(600),
                        ],
                        verbose_name="seconds to decide",
                    ),
                ),
                (
                    "gap_seconds",
                    models.PositiveSmallIntegerField(
                        default=6,
                        validators=[django.core.validators.MaxValueValidator(600)],
                        verbose_name="seconds between rounds",
                    ),
                ),
                (
                    "min_buy_in",
                    models.BigIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                        verbose_name="least buy-in",
                    ),
                ),
                (
                    "max_buy_in",
                    models.BigIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                        verbose_name="greatest buy-in",
                    ),
                ),
                (
                    "closes_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="closing time"),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("new", "Not open yet"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("opened_at", models.DateTimeField(null=True)),
                ("paused_at", models.DateTimeField(null=True)),
                ("closing", models.BooleanField(default=False)),
                ("held", models.BooleanField(default=False)),
                ("fault", models.CharField(default="", max_length=200)),
                ("announcement", models.CharField(default="", max_length=200)),
                ("terms_notice", models.TextField(default="")),
                ("terms_changed_at", models.DateTimeField(null=True)),
                ("standings", models.JSONField(null=True)),
                ("version", models.BigIntegerField(default=0)),
                ("button", models.PositiveSmallIntegerField(null=True)),
                ("deck_number", models.BigIntegerField(default=0)),
                ("commitment", models.CharField(default="", max_length=64)),
                ("asked_at", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("starts_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("watched_at", models.DateTimeField(null=True)),
                (
                    "dealer",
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
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="games.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="table",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rounds",
                to="games.table",
            ),
        ),
        migrations.CreateModel(
            name="Deck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("sealed_at", models.DateTimeField()),
                ("hashes", models.BinaryField()),
                ("cards", models.TextField()),
                ("salts", models.BinaryField()),
                (
                    "table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="games.table",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VoidRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
                        related_name="void_requests",
                        to="games.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Wager",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seat", models.PositiveSmallIntegerField()),
                ("ended_at", models.DateTimeField(db_index=True)),
                ("ante", models.BigIntegerField()),
                ("bets", models.BigIntegerField()),
                ("bonus", models.BigIntegerField()),
                ("returned", models.BigIntegerField()),
                ("gross_win", models.BigIntegerField()),
                ("bonus_win", models.BigIntegerField()),
                ("commission", models.BigIntegerField()),
                ("net", models.BigIntegerField()),
                ("outcome", models.CharField(max_length=10)),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wagers",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wagers",
                        to="games.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("prompt", models.PositiveIntegerField(null=True)),
                ("move", models.JSONField(null=True)),
                (
                    "by",
                    models.CharField(
                        choices=[("player", "Player"), ("clock", "Clock"), ("dealer", "Dealer")],
                        max_length=10,
                    ),
                ),
                ("events", games.models.rounds.JSONText()),
                ("at", models.DateTimeField()),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="games.round",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("round", "number"), name="one_step_per_number"),
                    models.UniqueConstraint(
                        fields=("round", "prompt"), name="one_answer_per_prompt"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("bought_in", models.BigIntegerField()),
                ("joined_at", models.DateTimeField()),
                (
                    "sitting_out",
                    models.CharField(
                        choices=[
                            ("asked", "You are sitting out."),
                            (
                                "timeouts",
                                "You ran out of time in two rounds running, so you are sitting out.",
                            ),
                            ("short", "You have too few chips to be dealt in. Top up to play on."),
                            ("dealer", "The dealer has sat you out."),
                            ("limit", "You have more chips on tables than your loss limit allows."),
                        ],
                        default="",
                        max_length=10,
                    ),
                ),
                ("out_since", models.DateTimeField(null=True)),
                ("timeouts", models.PositiveSmallIntegerField(default=0)),
                ("cut", models.CharField(default="", max_length=64)),
                ("leaving", models.BooleanField(default=False)),
                ("left_at", models.DateTimeField(null=True)),
                ("left_with", models.BigIntegerField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.account",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="games.table",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("left_at", None)),
                        fields=("table", "number"),
                        name="one_player_per_seat",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("left_at", None)),
                        fields=("player", "table"),
                        name="one_seat_per_player",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                fields=("table", "number"), name="one_round_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("table",), name="one_live_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="deck",
            constraint=models.UniqueConstraint(fields=("table", "number"), name="one_deck_a_round"),
        ),
        migrations.AddIndex(
            model_name="wager",
            index=models.Index(fields=["player", "ended_at"], name="wagers_by_player"),
        ),
        migrations.AddConstraint(
            model_name="wager",
            constraint=models.UniqueConstraint(
                fields=("player", "round"), name="one_wager_a_round"
            ),
        ),
    ]

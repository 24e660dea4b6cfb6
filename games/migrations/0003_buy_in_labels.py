import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0002_heartbeats"),
    ]

    operations = [
        migrations.AlterField(
            model_name="table",
            name="max_buy_in",
            field=models.BigIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000000000000),
                ],
                verbose_name="maximum buy-in",
            ),
        ),
        migrations.AlterField(
            model_name="table",
            name="min_buy_in",
            field=models.BigIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000000000000),
                ],
                verbose_name="minimum buy-in",
            ),
        ),
    ]

from typing import Any

from babel.numbers import get_currency_precision
from django.db import migrations, models


def keep_the_digits_shown(apps: Any, _: Any) -> None:
    """Until now they were Babel's, and every stored amount was typed and read by them."""
    houses = apps.get_model("ledger", "House").objects
    for code in houses.values_list("currency", flat=True):
        houses.update(minor_unit_digits=get_currency_precision(code))


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]

    operations = [
        migrations.AddField(
            "house",
            "minor_unit_digits",
            models.PositiveSmallIntegerField(default=2),
            preserve_default=False,
        ),
        migrations.AddField("house", "zone_data", models.CharField(default="", max_length=20)),
        migrations.AddField("house", "seal_keys", models.JSONField(default=dict)),
        migrations.RunPython(keep_the_digits_shown, migrations.RunPython.noop),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0003_buy_in_labels"),
    ]

    operations = [
        migrations.AddField(
            model_name="seat",
            name="seconds_out",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0007_credit_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="operator",
            name="revocations",
            field=models.PositiveIntegerField(default=0),
        ),
    ]

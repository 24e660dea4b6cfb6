from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ledger", "0003_names_and_answers")]

    operations = [
        migrations.AddField(
            "adjustment", "note", models.CharField(blank=True, max_length=500, null=True)
        )
    ]

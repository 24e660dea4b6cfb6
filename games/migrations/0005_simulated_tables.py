from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("games", "0004_time_sat_out")]

    operations = [migrations.AddField("table", "simulated_until", models.DateTimeField(null=True))]

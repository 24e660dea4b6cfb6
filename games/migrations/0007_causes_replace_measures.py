from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0006_fill_from_the_log"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="separation",
            name="separated_once",
        ),
        migrations.RemoveField(
            model_name="suspect",
            name="hold",
        ),
        migrations.RemoveField(
            model_name="suspect",
            name="suspension",
        ),
        migrations.AddConstraint(
            model_name="separation",
            constraint=models.UniqueConstraint(
                fields=("one", "other", "case"), name="separated_once"
            ),
        ),
    ]

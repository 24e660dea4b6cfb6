from typing import Any

from django.db import migrations, models

from ledger import names


def claim_looks(apps: Any, _: Any) -> None:
    """Of accounts that already look alike, the oldest holds the look. All keep their names."""
    users = apps.get_model("ledger", "User").objects
    everyone, claimed = list(users.only("username").order_by("pk")), set()
    for user in everyone:
        for claim in names.looks(user.username).items():
            setattr(user, claim[0], None if claim in claimed else claim[1])
            claimed.add(claim)
    users.bulk_update(everyone, ["look", "folded_look"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0002_house_facts")]

    operations = [
        migrations.AddField("alert", "read_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "user", "look", models.TextField(blank=True, editable=False, null=True, unique=True)
        ),
        migrations.AddField(
            "user",
            "folded_look",
            models.TextField(blank=True, editable=False, null=True, unique=True),
        ),
        migrations.RunPython(claim_looks, migrations.RunPython.noop),
    ]

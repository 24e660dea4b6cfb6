"""Fills the new columns and tables from what a house of the first release holds.

Apart from the schema, which PostgreSQL will not change in a transaction that has changed rows.
"""

from typing import Any

from babel.numbers import get_currency_precision
from django.db import migrations
from django.utils import timezone

from ledger import names


def keep_the_digits_shown(apps: Any, _: Any) -> None:
    """Until now they were Babel's, and every stored amount was typed and read by them."""
    houses = apps.get_model("ledger", "House").objects
    for code in houses.values_list("currency", flat=True):
        houses.update(minor_unit_digits=get_currency_precision(code))


def claim_looks(apps: Any, _: Any) -> None:
    """Of accounts that already look alike, the oldest holds the look. All keep their names."""
    users = apps.get_model("ledger", "User").objects
    everyone, claimed = list(users.only("username").order_by("pk")), set()
    for user in everyone:
        for claim in names.looks(user.username).items():
            setattr(user, claim[0], None if claim in claimed else claim[1])
            claimed.add(claim)
    users.bulk_update(everyone, ["look", "folded_look"], batch_size=200)


def start_histories(apps: Any, _: Any) -> None:
    """Limits, breaks and exclusions in force had no start on record. They get this moment."""
    model, now = lambda name: apps.get_model("ledger", name), timezone.now()
    for kind, field in (("break", "break_until"), ("exclusion", "excluded_until")):
        away = model("User").objects.filter(**{f"{field}__gt": now}).order_by("pk")
        for player, until in away.values_list("pk", field):
            model("Exclusion").objects.create(
                player_id=player, kind=kind, at=now, until=until, source="upgrade"
            )
    for limit in (
        model("Limit").objects.order_by("pk").values("player_id", "kind", "period", "amount")
    ):
        model("LimitChange").objects.create(at=now, **limit)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0002_schema")]

    operations = [
        migrations.RunPython(keep_the_digits_shown, migrations.RunPython.noop),
        migrations.RunPython(claim_looks, migrations.RunPython.noop),
        migrations.RunPython(start_histories, migrations.RunPython.noop),
    ]

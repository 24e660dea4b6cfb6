"""Copies each round's guesses at real cards out of the staff log."""

from typing import Any

from django.db import migrations

ACTIONS = "card_conflict", "card_not_in_deck", "needs_void", "ask_replacement", "typed_burn"


def copy_from_the_log(apps: Any, _: Any) -> None:
    lines = apps.get_model("ledger", "LogLine").objects.filter(action__in=ACTIONS)
    guess = apps.get_model("games", "Guess")
    guess.objects.bulk_create(
        guess(round_id=int(subject.removeprefix("round:")), action=action)
        for subject, action in lines.order_by("pk").values_list("subject", "action")
    )


class Migration(migrations.Migration):
    dependencies = [("games", "0006_guesses"), ("ledger", "0014_fill_approvals")]

    operations = [migrations.RunPython(copy_from_the_log, migrations.RunPython.noop)]

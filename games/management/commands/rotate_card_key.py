from typing import Any

from django.core.management import CommandError

from ledger.management.base import HouseCommand

from ...cards import key_rotation


class Command(HouseCommand):
    help = (
        "Replace the waiting decks that are not under CASINO_CARD_KEY, and name the rounds in play"
        " that are not. Run it once every process has the new key."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Waiting decks replaced: {key_rotation.replace_waiting_decks()}.")
        if older := key_rotation.rounds_under_older_keys():
            named = ", ".join(f"{live.pk} at {live.table.name}" for live in older)
            raise CommandError(
                f"These rounds in play are not under the current key: {named}. Keep the old keys,"
                " and run this again when they have ended."
            )
        self.stdout.write("Nothing needs an older key.")

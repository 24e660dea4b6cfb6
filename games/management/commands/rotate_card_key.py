from typing import Any

from django.core.management import CommandError

from ledger.controls import oversight
from ledger.management.base import HouseCommand

from ...cards import vault
from ...models import CardRead, Deck, Replacement, Round, Step, Table
from ...tables.engine import rounds
from ...tables.engine.locking import locked


class Command(HouseCommand):
    help = (
        "Replace the waiting decks that are not under CASINO_CARD_KEY, and name the rounds in play"
        " that are not. Run it once every process has the new key."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Waiting decks replaced: {replace_waiting_decks()}.")
        if older := rounds_under_older_keys():
            named = ", ".join(f"{live.pk} at {live.table.name}" for live in older)
            raise CommandError(
                f"These rounds in play are not under the current key: {named}. Keep the old keys,"
                " and run this again when they have ended."
            )
        self.stdout.write("Nothing needs an older key.")


def replace_waiting_decks() -> int:
    """Replace each unplayed deck that is under an older key, and return how many.

    Encrypting them again would not do, since whoever had the old key may have read them.
    """
    replaced = 0
    for table_id in list(Table.objects.exclude(commitment="").values_list("pk", flat=True)):
        with locked(table_id) as state:
            deck = None if state.live_round else state.deck
            if deck and not vault.under_current_key(deck.hidden):
                rounds.replace_deck(state)
                after = {"deck": state.table.deck_number}
                oversight.log(None, "replace_deck", f"table:{table_id}", after=after)
                replaced += 1
    return replaced


def rounds_under_older_keys() -> list[Round]:
    def is_older(live: Round) -> bool:
        rows = (
            Deck.objects.filter(table=live.table_id, number=live.number),
            *(model.objects.filter(round=live) for model in (Step, CardRead, Replacement)),
        )
        secrets = (hidden for found in rows for hidden in found.values_list("hidden", flat=True))
        return not all(map(vault.under_current_key, secrets))

    in_play = Round.objects.filter(ended_at=None).select_related("table").order_by("pk")
    return list(filter(is_older, in_play))

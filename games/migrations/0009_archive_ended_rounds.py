"""Moves each ended round's steps and deck into its archive, and encrypts what is still in play.

The formats are those of `games.tables.engine.archives` and `steps`.
"""

import hashlib
import json
import zlib
from collections import defaultdict
from itertools import islice
from typing import Any

from django.core.management import CommandError
from django.db import migrations

from games.cards import vault
from ledger.books.chain import utc_text

HASHED = (
    *("id", "table_id", "number", "status", "game", "game_version", "terms", "clocks", "seats"),
    *("button", "draw", "commitment", "cuts", "set_aside", "deck", "notes", "dealer_id"),
    *("started_at", "ended_at", "house", "commission"),
)
BATCH = 200
as_json = json.JSONEncoder(separators=(",", ":"), default=utc_text).encode
canonical = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=utc_text).encode


def archive_rounds(apps: Any, _: Any) -> None:
    Archive, Deck, Round, Step, Table = (
        apps.get_model("games", name) for name in ("Archive", "Deck", "Round", "Step", "Table")
    )
    for table_id in list(Table.objects.values_list("pk", flat=True)):
        ended = Round.objects.filter(table=table_id, ended_at__isnull=False).order_by("number")
        stream, head = ended.iterator(BATCH), ""
        while rounds := list(islice(stream, BATCH)):
            decks = Deck.objects.filter(table=table_id, number__in=[r.number for r in rounds])
            steps = Step.objects.filter(round__in=rounds).order_by("number")
            deck_of = {
                deck.number: [deck.sealed_at, _secret(deck) if deck.cards else ""]
                for deck in decks.defer("hashes")
            }
            steps_of = defaultdict(list)
            for round_id, *step in steps.values_list(
                "round", "prompt", "move", "by", "at", "events"
            ):
                steps_of[round_id].append(step)
            made = []
            for round_ in rounds:
                parts = {"steps": steps_of[round_.pk], "deck": deck_of.get(round_.number)}
                body = zlib.compress(as_json(parts).encode())
                columns = canonical([head, *[getattr(round_, name) for name in HASHED]])
                previous, head = head, hashlib.sha256(columns.encode() + body).hexdigest()
                made.append(Archive(round=round_, body=body, previous=previous, hash=head))
            Archive.objects.bulk_create(made)
            # Rows that are still encrypted, under a key that was lost, stay where they are.
            decks.filter(hidden=None).delete()
            steps.filter(hidden=None).delete()
        in_play = Step.objects.filter(round__table=table_id, round__ended_at=None)
        Table.objects.filter(pk=table_id).update(chain_head=head, step_count=in_play.count())


def encrypt_the_rest(apps: Any, _: Any) -> None:
    """Decks and steps from before cards were encrypted can still be waiting, or in play."""
    for deck in apps.get_model("games", "Deck").objects.filter(hidden=None):
        secret = _secret(deck).encode()
        deck.hidden = vault.encrypt(secret, f"deck {deck.table_id} {deck.number}", len(secret))
        deck.save(update_fields=["hidden"])
    for step in apps.get_model("games", "Step").objects.filter(hidden=None):
        # The only secret that such a move can have is the three cards chosen in Asian Stud.
        chosen = {"three": step.move.pop("three")} if "three" in (step.move or {}) else {}
        secrets = as_json([chosen, [own for _, own in step.events]]).encode()
        step.hidden = vault.encrypt(secrets, f"step {step.round_id} {step.number}", 4096)
        step.events = [[public, None] for public, _ in step.events]
        step.save(update_fields=["hidden", "move", "events"])


def refuse_to_go_back(apps: Any, _: Any) -> None:
    if apps.get_model("games", "Archive").objects.exists():
        raise CommandError("Archived rounds cannot be migrated backwards. Restore a backup.")


def _secret(deck: Any) -> str:
    return f"{deck.cards}|{bytes(deck.salts).hex()}"


class Migration(migrations.Migration):
    dependencies = [("games", "0008_archives")]

    operations = [
        migrations.RunPython(archive_rounds, refuse_to_go_back),
        migrations.RunPython(encrypt_the_rest, migrations.RunPython.noop),
    ]

"""Stores a round's cards, encrypted until it ends. No other module reads a deck's secrets.

They are either a shuffled deck with its commitment, or the real cards that a dealer has read.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from functools import lru_cache
from random import Random, SystemRandom
from sys import intern
from typing import Any

from django.db.models import F

from ledger.books.chain import utc_text
from ledger.core.db import sql

from ..models import CardRead, Round, Table
from ..rules.engine.cards import Card
from ..rules.engine.game import Game
from ..rules.fairness import sealing
from ..rules.fairness.sealing import Sealed
from . import vault

# The operating system's random source. Only a seeded simulation, in a demo, brings its own.
source: ContextVar[Random] = ContextVar("source", default=SystemRandom())  # noqa: B039
# Every round writes, reads and reveals a deck, so these are prepared statements.
_WHERE = "WHERE table_id = %s AND number = %s"
_FROM = f"FROM games_deck {_WHERE}"
# The columns of a real card that play needs.
_PLAYED = "event", "position", "card", "keeps", "source"


def shuffled(game: Game | type[Game]) -> list[Sealed]:
    size = sum(map(len, game.sets))
    chance = source.get()
    return sealing.seal(game, chance.shuffle, chance.randbytes(size * sealing.SALT_BYTES))


def commit_next(table: Table, rules: Game, now: datetime) -> None:
    """Shuffle the next round's deck and publish its commitment, before anyone can bet on it."""
    table.deck_number += 1
    cards = [] if table.by_hand else shuffled(rules)
    if not cards:  # Real cards, or a game that is not installed. Resuming tries again.
        table.commitment = ""
        return
    hashes = [card.hash(table.pk, table.deck_number) for card in cards]
    table.commitment = sealing.commitment(hashes)
    faces = " ".join(f"{card.card}{card.set}" for card in cards)
    secrets = f"{faces}|{''.join(card.salt for card in cards)}".encode()
    # Every order of a deck has the same length, so it needs no padding.
    hidden = vault.encrypt(secrets, _place(table.pk, table.deck_number), len(secrets))
    sql.run(
        "INSERT INTO games_deck (table_id, number, sealed_at, hashes, hidden, cards, salts)"
        " VALUES (%s, %s, %s, %s, %s, '', %s)",
        [
            table.pk,
            table.deck_number,
            sql.stored_time(now),
            bytes.fromhex("".join(hashes)),
            hidden,
            b"",
        ],
    )


def _place(table_id: int, number: int) -> str:
    return f"deck {table_id} {number}"


def _secrets(table_id: int, number: int) -> tuple[str, bytes, bool]:
    """Return the cards, their salts, and whether they are still hidden."""
    ((cards, salts, hidden),) = sql.run(f"SELECT cards, salts, hidden {_FROM}", [table_id, number])
    if hidden is None:
        return cards, bytes(salts), False
    cards, hex_salts = vault.decrypt(hidden, _place(table_id, number)).decode().split("|")
    return cards, bytes.fromhex(hex_salts), True


def reveal(table_id: int, number: int) -> None:
    """Store a deck in plaintext, as it goes out of play."""
    cards, salts, hidden = _secrets(table_id, number)
    if hidden:
        opened = "UPDATE games_deck SET cards = %s, salts = %s, hidden = NULL"
        sql.run(f"{opened} {_WHERE}", [cards, salts, table_id, number])


def open_deck(cards: str, salts: bytes | memoryview) -> list[Sealed]:
    return sealing.with_salts([(word[:2], int(word[2:])) for word in cards.split()], bytes(salts))


def load(table_id: int, number: int) -> list[Sealed]:
    return open_deck(*_secrets(table_id, number)[:2])


def of_ended(ended: Round) -> list[Sealed]:
    """Load an ended round's deck, which needs no key. It is empty if its key was lost."""
    return open_deck(*sql.run(f"SELECT cards, salts {_FROM}", [ended.table_id, ended.number])[0])


def public_hashes(table_id: int, number: int) -> list[str] | None:
    found = sql.run(f"SELECT hashes {_FROM}", [table_id, number])
    return bytes(found[0][0]).hex(" ", 32).split() if found else None


def sets_in_play(round_: Round, cards: Sequence[Sealed]) -> int:
    """Count the sets from the stored round, because its game may no longer be installed."""
    if round_.status == Round.Status.UNPLAYED:
        return round_.rules.sets_in_play(0)
    aside = [card["set"] for card in round_.set_aside]
    return min(aside) - 1 if aside else max((card.set for card in cards), default=0)


def in_dealing_order(
    cards: Sequence[Sealed], sets_in_play: int, commitment: str, cuts: Mapping[str, str]
) -> list[Sealed]:
    in_play = [card.position for card in cards if card.set <= sets_in_play]
    return [cards[position] for position in sealing.cut_order(in_play, commitment, cuts)]


def for_dealing(round_: Round, rules: Game) -> Iterator[Card]:
    """Nothing is read or cut until the first card is drawn, so cuts may arrive until then."""
    sets, cuts = rules.sets_in_play(len(round_.seats)), tuple(round_.cuts.items())
    yield from _cut(round_.table_id, round_.number, round_.commitment, sets, cuts)


@lru_cache(maxsize=1024)
def _cut(
    table_id: int, number: int, commitment: str, sets: int, cuts: tuple[tuple[str, str], ...]
) -> tuple[Card, ...]:
    """Cached, since every move replays its round. The commitment in the key prevents staleness."""
    order = in_dealing_order(load(table_id, number), sets, commitment, dict(cuts))
    return tuple(intern(card.card) for card in order)


def hide_card(card: Card, round_id: int, position: int) -> bytes:
    return vault.encrypt(card.encode(), f"card {round_id} {position}", 2)


def unhide_card(hidden: bytes | memoryview, round_id: int, position: int) -> Card:
    return vault.decrypt(hidden, f"card {round_id} {position}").decode()


def card_reads(round_id: int) -> list[Any]:
    """Return the fields of each card read that play needs."""
    rows = CardRead.objects.filter(round=round_id).order_by("pk")
    found: list[Any] = list(rows.values("id", "hidden", *_PLAYED))
    for read in found:
        if hidden := read.pop("hidden"):
            read["card"] = unhide_card(hidden, round_id, read["position"])
    return found


def reveal_cards(round_id: int) -> None:
    """Store the cards in plaintext, as their round ends."""
    opened = [CardRead(id=read["id"], card=read["card"]) for read in card_reads(round_id)]
    CardRead.objects.exclude(hidden=None).bulk_update(opened, ["card", "hidden"])


def reads_for_records(round_ids: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    """Return the `by_hand` part of each ended round's record, by round id."""
    found = CardRead.objects.filter(round__in=round_ids, hidden=None).order_by("pk")
    names = {"dealer_name": F("dealer__username"), "approver_name": F("approved_by__username")}
    columns = *_PLAYED, "seat", "at", "dealer", "reason", "approved_by"
    by_round = defaultdict(list)
    for read in found.values("round", *columns, **names):
        round_id, read["at"] = read.pop("round"), utc_text(read["at"])
        by_round[round_id].append({k: v for k, v in read.items() if v not in (None, "")})
    return by_round

"""Turns a round's chips events into ledger postings."""

from collections import Counter
from collections.abc import Iterable

from ledger.books import Posting, accounts
from ledger.models import Transfer

from ...rules.engine.felt import Part
from ...rules.engine.phrases import words

_TABLE_ACCOUNTS = {
    "middle": accounts.wagers,
    "house": accounts.house,
    "commission": accounts.commission,
}


def postings(
    table_id: int, round_id: int, players: dict[int, int], events: Iterable[tuple[int, Part]]
) -> list[Posting]:
    """`events` come with their numbers in the round, which make the keys."""
    made = []
    for number, event in events:
        if event["kind"] == "chips":
            player = players[event["seat"]]
            source, destination = (
                accounts.seat(table_id, player)
                if end == "stack"
                else _TABLE_ACCOUNTS[end](table_id)
                for end in (event["from"], event["to"])
            )
            made.append(
                Posting(
                    f"round:{round_id}:{number}",
                    event["transfer"],
                    source,
                    destination,
                    event["amount"],
                    player,
                    reason=words(event["note"]),
                    table_id=table_id,
                    round_id=round_id,
                )
            )
    return made


def void_refunds(table_id: int, round_id: int, actor_id: int | None) -> list[Posting]:
    """From the ledger's own rows, never by replay: the replay may be what broke."""
    wagers = accounts.wagers(table_id)
    staked: Counter[int] = Counter()
    rows = Transfer.objects.filter(round_id=round_id, table_id=table_id).order_by("id")
    for player, destination, amount in rows.values_list("player", "destination__name", "amount"):
        staked[player] += amount if destination == wagers else -amount
    return [
        Posting(
            f"round:{round_id}:void:{player}",
            Transfer.Kind.REFUND,
            wagers,
            accounts.seat(table_id, player),
            amount,
            player,
            actor_id,
            "void",
            table_id,
            round_id,
        )
        for player, amount in staked.items()
        if amount
    ]

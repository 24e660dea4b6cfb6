"""A deal's proof, which reveals only the cards that its viewer was shown."""

from functools import lru_cache
from typing import Any

from ledger.core.refusals import Missing

from ...cards import decks
from ...models import Round
from ...rules.fairness.proof import deal_rules, dealing_of, seen_from
from ...rules.fairness.sealing import commitment
from ...rules.registry import GAMES
from ..engine.steps import load_steps


def proof_for(ended: Round, viewer_id: int) -> dict[str, Any]:
    if ended.by_hand:
        raise Missing("proof, since the round was dealt by hand")
    shared, opened = _proofs(ended, ended.commitment)
    return shared | {"cards": opened[ended.seat_of(viewer_id)]}


@lru_cache(maxsize=64)
def _proofs(ended: Round, committed: str) -> tuple[dict[str, Any], dict[int | None, list[Any]]]:
    """Return the proof's shared part, and the cards revealed to each seat and to a spectator.

    It is cached, because all of a round's players ask as it ends, and it never changes.
    """
    events = [event for step in load_steps(ended.pk) for event in step.events]
    cards = decks.of_ended(ended)
    if not cards:  # Its key was lost.
        raise Missing("deck")
    sets = decks.sets_in_play(ended, cards)
    order = decks.in_dealing_order(cards, sets, committed, ended.cuts)
    shared = {
        "format": 1,
        "game": ended.game,
        "table": ended.table_id,
        "round": ended.number,
        "round_id": ended.pk,
        "seats": sorted(ended.stacks),
        "button": ended.button,
        "commitment": committed,
        "hashes": decks.public_hashes(ended.table_id, ended.number),
        "cuts": ended.cuts,
        "set_aside": [card._asdict() for card in cards if card.set > sets],
        "dealing": dealing_of(public for public, _ in events),
    }
    if ended.game in GAMES:
        shared["rules"] = deal_rules(GAMES[ended.game]())
    dealt = [{"dealt": place, **card._asdict()} for place, card in enumerate(order)]
    seats = (None, *ended.stacks)
    return shared, {seat: [dealt[place] for place in seen_from(events, seat)] for seat in seats}


def published_deck(table_id: int, number: int) -> dict[str, Any] | None:
    """Return a committed deck's public facts, whether or not it was played."""
    hashes = decks.public_hashes(table_id, number)
    if hashes is None:
        return None
    played = Round.objects.filter(table=table_id, number=number)
    return {
        "commitment": commitment(hashes),
        "hashes": hashes,
        "set_aside": played.values_list("set_aside", flat=True).first() or [],
    }

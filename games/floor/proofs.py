"""Opens just those cards of an ended round that a viewer was shown."""

from typing import Any

from ..models import Round
from ..rules.fairness.proof import dealing_of, seen_from
from ..rules.fairness.sealing import commitment
from . import decks
from .loading import load_steps


def proof_for(ended: Round, viewer_id: int) -> dict[str, Any]:
    events = [event for step in load_steps(ended.pk) for event in step.events]
    cards = decks.load(ended.table_id, ended.number)
    seen = seen_from(events, ended.seat_of(viewer_id))
    sets = ended.rules.sets_in_play(len(ended.seats))
    order = decks.in_dealing_order(cards, sets, ended.commitment, ended.cuts)
    return {
        "format": 1,
        "game": ended.game,
        "table": ended.table_id,
        "round": ended.number,
        "round_id": ended.pk,
        "seats": sorted(ended.stacks),
        "button": ended.button,
        "commitment": ended.commitment,
        "hashes": decks.public_hashes(ended.table_id, ended.number),
        "cuts": ended.cuts,
        "set_aside": ended.set_aside,
        "cards": [{"dealt": place, **order[place]._asdict()} for place in seen],
        "dealing": dealing_of(public for public, _ in events),
    }


def published_deck(table_id: int, number: int) -> dict[str, Any] | None:
    """What anyone may know of a sealed deck, played or not. Reads none of its secrets."""
    hashes = decks.public_hashes(table_id, number)
    if hashes is None:
        return None
    played = Round.objects.filter(table=table_id, number=number)
    return {
        "commitment": commitment(hashes),
        "hashes": hashes,
        "set_aside": played.values_list("set_aside", flat=True).first() or [],
    }

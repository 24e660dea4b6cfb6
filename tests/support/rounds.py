"""Reads a round's steps and cards, whether it is in play or archived."""

from games.cards import decks
from games.models import Deck, Round
from games.tables.engine import archives, loading


def steps_of(round_):
    if round_.ended_at:
        return archives.load(round_).all_steps
    return loading.load(round_.table_id).all_steps


def all_steps(by=None):
    """Return every round's steps in order, or only those that `by` made."""
    found = (step for each in Round.objects.order_by("pk") for step in steps_of(each))
    return [step for step in found if by in (None, step.by)]


def committed_cards(table_id, number):
    if deck := Deck.objects.filter(table=table_id, number=number).first():
        return decks.cards_of(decks.secret_of(deck))
    return decks.cards_of(archives.load(Round.objects.get(table=table_id, number=number)).secret)

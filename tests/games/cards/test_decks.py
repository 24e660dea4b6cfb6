from contextvars import Context
from random import SystemRandom

from games.cards import decks


def test_a_house_shuffles_by_the_operating_systems_source():
    assert type(Context().run(decks.source.get)) is SystemRandom

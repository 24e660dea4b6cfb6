"""Cards are two-letter strings: `As`, `Td`, `2c`, and `Jk` for the joker."""

import re

from .errors import RuleError, quote
from .language import mark, say

Card = str

RANKS = "23456789TJQKA"
SUITS = "cdhs"
JOKER: Card = "Jk"
PACK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
RANK_OF: dict[Card, int] = {card: RANKS.index(card[0]) + 2 for card in PACK}

_CARDS = frozenset((*PACK, JOKER))
_SPELLINGS = {card.lower(): card for card in (*PACK, JOKER)} | {"joker": JOKER}
_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")


def face(card: Card) -> str:
    """Return a card as a sentence shows it: `10♦` for `Td`."""
    if card == JOKER:
        return say("Joker")
    return card[0].replace("T", "10") + "♣♦♥♠"[SUITS.index(card[1])]


def read_cards(value: object, name: str) -> list[Card]:
    """Read cards as people type them: `As Kh`, `AS, 10h`, `A♠`, or a list of those."""
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if not isinstance(value, str):
        raise RuleError(f'{name} must be cards such as "As Kh Td", not {quote(value)}')
    if _CARDS.issuperset(cards := value.split()):
        return cards
    cards = []
    for word in re.findall(r"[^\s,]+", value):
        card = _SPELLINGS.get(word.lower().translate(_SYMBOLS).replace("10", "t"))
        if card is None:
            why = mark("{name} holds {value}, which is not a card (As, Td, 2c, Jk)")
            raise RuleError(say(why, name=name, value=quote(word)))
        cards.append(card)
    return cards

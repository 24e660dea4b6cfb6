"""Template filters for games and cards, available in every template."""

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from ledger.money import format_money

from .rules.engine.cards import JOKER
from .rules.engine.terms import percent
from .rules.registry import GAMES

register = template.Library()
register.filter("percent", percent)

_SUITS = {"c": "clubs", "d": "diamonds", "h": "hearts", "s": "spades"}
_RANKS = {"A": "ace", "K": "king", "Q": "queen", "J": "jack", "T": "10"}


@register.filter
def game_title(key: str) -> str:
    return GAMES[key].title if key in GAMES else key


@register.filter
def terms_in_words(terms: dict[str, object], key: str) -> str:
    described = GAMES[key].described_terms().items()
    return " ".join(
        f"{term.label}: {term.show(terms[name], format_money)}." for name, term in described
    )


@register.filter
def cards(text: str) -> SafeString:
    """The same markup as `cards.js` makes."""

    def parts(card: str) -> tuple[str, str, str]:
        if card == JOKER:
            return "joker", "joker", "Jk"
        name = f"{_RANKS.get(card[0], card[0])} of {_SUITS[card[1]]}"
        return _SUITS[card[1]], name, card[0].replace("T", "10")

    markup = '<span class="card {}" role="img" aria-label="{}"><b>{}</b></span>'
    return format_html_join("", markup, map(parts, text.split()))

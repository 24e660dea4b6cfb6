"""The games that the house deals."""

from . import as_nas, baseball, holdem, omaha
from .asian_stud.game import AsianStud
from .engine.errors import RuleError, quote
from .engine.game import Game

GAMES: dict[str, type[Game]] = {
    game.key: game
    for game in (AsianStud, as_nas.AsNas, baseball.Baseball, holdem.Holdem, omaha.Omaha)
}


def game_under(key: object, terms: object) -> Game:
    if not isinstance(key, str) or key not in GAMES:
        raise RuleError(f"game must be one of {', '.join(GAMES)}, not {quote(key)}")
    return GAMES[key].under(terms)

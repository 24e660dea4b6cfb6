"""What an operator's player does at their operator, and so may not do here."""

from ..core.languages import mark, say
from ..core.refusals import Forbidden
from ..models import User

# What a player can be told. Staff are told other things, in English.
mark("This account is with {operator}, so deposits and their limits are set there.")
mark("This account is with {operator}, so it has no password here.")
mark("This account is with {operator}, so tokens come from its launches.")


def require_own(player: User, instead: str) -> None:
    """Refuses unless the account is the house's own."""
    if player.operator_id:
        message = f"This account is with {{operator}}, so {instead}."
        raise Forbidden("operators_player", say(message, operator=player.operator))

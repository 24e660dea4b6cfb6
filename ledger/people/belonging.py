"""What an operator's player does at their operator, and so may not do here."""

from ..models import User
from ..refusals import Forbidden


def require_own(player: User, instead: str) -> None:
    """Refuses unless the account is the house's own."""
    if player.operator_id:
        message = f"This account is with {player.operator}, so {instead}."
        raise Forbidden("operators_player", message)

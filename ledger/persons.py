"""Which accounts are one person. Every two-person control and every threshold asks here."""

from .refusals import Forbidden


def are_different(one_id: int, other_id: int) -> bool:
    """Whether these two members of staff count as two people."""
    return one_id != other_id


def require_different(asker_id: int, approver_id: int, who: str = "supervisor") -> None:
    if not are_different(asker_id, approver_id):
        raise Forbidden("own_request", f"Another {who} must approve what you asked for.")


def accounts_of(player_id: int) -> list[int]:
    """The ids of all the players that are known to be this person, this one included."""
    return [player_id]

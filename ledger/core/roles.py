"""Roles are Django groups with these names."""

from enum import StrEnum


class Role(StrEnum):
    PLAYER = "player"
    DEALER = "dealer"
    CASHIER = "cashier"
    SUPERVISOR = "supervisor"
    AUDITOR = "auditor"


STAFF = frozenset(Role) - {Role.PLAYER}
DEALERS = frozenset({Role.DEALER, Role.SUPERVISOR})
# Who may read the books and ended rounds.
READERS = frozenset({Role.SUPERVISOR, Role.AUDITOR})
PLAYERS = frozenset({Role.PLAYER})
CASHIERS = frozenset({Role.CASHIER})
SUPERVISORS = frozenset({Role.SUPERVISOR})
EVERYONE = frozenset(Role)

"""Finds who sent a request, with their roles, in one prepared statement."""

from ..db import mapping, sql
from ..models import User
from ..roles import Role

_USER = mapping.Columns(User, "u")
# A row for each of the user's groups.
_ACTIVE = (
    f"SELECT {_USER}, g.name FROM ledger_user u"
    " LEFT JOIN ledger_user_groups m ON m.user_id = u.id"
    " LEFT JOIN auth_group g ON g.id = m.group_id WHERE u.is_active AND u.id = "
)


def by_id(user_id: int) -> User | None:
    return _find("%s", user_id)


def by_token(digest: str) -> User | None:
    return _find(
        "(SELECT user_id FROM ledger_token WHERE digest = %s AND revoked_at IS NULL)", digest
    )


def _find(user_id: str, value: object) -> User | None:
    rows = sql.read_first(_ACTIVE + user_id, [value])
    if not rows:
        return None
    user = _USER.take(list(rows[0]))
    if [row[-1] for row in rows] == [Role.PLAYER] and not (user.is_staff or user.is_superuser):
        # Nearly every request is a plain player's, and need not ask for their roles again.
        user.roles = frozenset([Role.PLAYER])
    return user

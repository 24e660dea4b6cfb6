"""Finds who sent a request, with their roles, in one prepared statement: every move asks."""

from ..core import clock
from ..core.db import sql
from ..core.db.sql import Columns
from ..models import User

_USER = Columns(User, "u")
# A row for each of the user's groups.
_ACTIVE = (
    f"SELECT {_USER.sql}, g.name FROM ledger_user u"
    " LEFT JOIN ledger_user_groups m ON m.user_id = u.id"
    " LEFT JOIN auth_group g ON g.id = m.group_id WHERE u.is_active AND u.id = "
)


def by_id(user_id: int) -> User | None:
    return _find("%s", user_id)


def by_session(user_id: int, session_key: str) -> User | None:
    """For a session that is known to be theirs, while it lasts."""
    lasts = "EXISTS (SELECT 1 FROM django_session WHERE session_key = %s AND expire_date > %s)"
    return _find(f"%s AND {lasts}", user_id, session_key, sql.stored_time(clock.now()))


def by_token(digest: str) -> User | None:
    return _find(
        "(SELECT user_id FROM ledger_token WHERE digest = %s AND revoked_at IS NULL"
        " AND (expires_at IS NULL OR expires_at > %s))",
        digest,
        sql.stored_time(clock.now()),
    )


def _find(user_id: str, *values: object) -> User | None:
    rows = sql.read_first(_ACTIVE + user_id, values)
    if not rows:
        return None
    user = _USER.take(list(rows[0]))
    user.roles = user.roles_from(row[-1] for row in rows)
    return user

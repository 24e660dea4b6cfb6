"""API tokens. The secret is shown once; a plain hash will do, since it is 256 random bits."""

import hashlib
import secrets

from django.utils import timezone

from . import sql
from .models import Token, User
from .refusals import Missing, Refusal
from .roles import Role

MAX_TOKENS = 20

_USER = sql.Columns(User, "u")
# A row for each of the user's groups.
_HOLDER = (
    f"SELECT {_USER}, g.name FROM ledger_token t JOIN ledger_user u ON u.id = t.user_id"
    " LEFT JOIN ledger_user_groups m ON m.user_id = u.id"
    " LEFT JOIN auth_group g ON g.id = m.group_id"
    " WHERE t.digest = %s AND t.revoked_at IS NULL AND u.is_active"
)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(user: User, name: str) -> tuple[Token, str]:
    if user.tokens.filter(revoked_at=None).count() >= MAX_TOKENS:
        raise Refusal("too_many_tokens", f"You have {MAX_TOKENS} tokens. Revoke one first.")
    secret = f"fb_{secrets.token_urlsafe(32)}"
    return user.tokens.create(name=name, digest=digest(secret), created_at=timezone.now()), secret


def revoke(user: User, token_id: int) -> None:
    token = user.tokens.filter(pk=token_id)
    if not token.exists():
        raise Missing("token")
    token.filter(revoked_at=None).update(revoked_at=timezone.now())


def revoke_all(user: User) -> None:
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def holder(secret: str) -> User | None:
    rows = sql.read_first(_HOLDER, [digest(secret)])
    if not rows:
        return None
    user = _USER.take(list(rows[0]))
    if [row[-1] for row in rows] == [Role.PLAYER] and not (user.is_staff or user.is_superuser):
        # Nearly every request is a plain player's, and need not ask for their roles again.
        user.roles = frozenset([Role.PLAYER])
    return user

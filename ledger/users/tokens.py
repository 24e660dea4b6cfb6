"""API tokens. A secret is shown once. It is 256 random bits, so an unsalted hash is enough."""

import hashlib
import secrets

from ..controls.restrictions import require_no_operator
from ..core import clock
from ..core.languages import say
from ..core.refusals import Missing, Refusal
from ..models import Token, User
from . import callers

MAX_TOKENS = 20


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret() -> str:
    return f"fb_{secrets.token_urlsafe(32)}"


def issue(user: User, name: str) -> tuple[Token, str]:
    require_no_operator(user, "tokens come from its launches")
    if user.tokens.filter(revoked_at=None).count() >= MAX_TOKENS:
        why = say("You have {most} tokens. Revoke one first.", most=MAX_TOKENS)
        raise Refusal("too_many_tokens", why)
    secret = new_secret()
    return user.tokens.create(name=name, digest=digest(secret), created_at=clock.now()), secret


def revoke(user: User, token_id: int) -> None:
    token = user.tokens.filter(pk=token_id)
    if not token.exists():
        raise Missing("token")
    token.filter(revoked_at=None).update(revoked_at=clock.now())


def revoke_all(user: User) -> None:
    user.tokens.filter(revoked_at=None).update(revoked_at=clock.now())


def holder(secret: str) -> User | None:
    return callers.by_token(digest(secret))

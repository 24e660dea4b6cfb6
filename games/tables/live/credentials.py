"""Authenticates a WebSocket, and checks that its credential is still valid."""

from collections.abc import Collection
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from ledger.core import clock
from ledger.core.db import sql
from ledger.core.roles import PLAYERS
from ledger.models import User
from ledger.users import sessions
from ledger.users.sessions import stored_key
from ledger.web.access import unfinished


class Credential(NamedTuple):
    user_id: int
    # The password's hash at the time: changing the password ends every session.
    password: str
    is_player: bool
    # The stored form of the key, which differs from the cookie.
    session_key: str | None = None
    token_digest: str | None = None


def identify(headers: dict[str, str]) -> Credential | None:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        bearer = sessions.token_holder(secret.strip())
        if bearer is None or unfinished(bearer, None):
            return None
        return _of(bearer, token_digest=sessions.digest(secret.strip()))
    # A browser sends its cookie whichever site opens the socket, so the origin must be ours.
    if not _same_origin(headers):
        return None
    request: Any = HttpRequest()
    key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = get_user(request)
    if not isinstance(user, User) or not user.roles or unfinished(user, request.session):
        return None
    return _of(user, session_key=stored_key(key))


def _of(user: User, **secret: str) -> Credential:
    return Credential(user.pk, user.password, bool(user.roles & PLAYERS), **secret)


def _same_origin(headers: dict[str, str]) -> bool:
    host = headers.get("host", "").lower()
    try:
        origin = urlsplit(headers.get("origin", "").lower())
    except ValueError:
        return False
    secure_enough = origin.scheme == "https" or not settings.SESSION_COOKIE_SECURE
    ours = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return secure_enough and ours and origin.netloc == host


def holder(credential: Credential) -> User | None:
    """Return the credential's user, if it is still valid."""
    if credential.session_key:
        user = sessions.user_by_session(credential.user_id, credential.session_key)
    else:
        user = sessions.user_by_token(credential.token_digest or "")
    return user if user and user.password == credential.password else None


def ended(credentials: Collection[Credential]) -> set[Credential]:
    """Return the credentials that are no longer valid. Every group of moves asks, in one query."""
    now = sql.stored_time(clock.now())
    rows = sql.read_first(
        f"SELECT id, password FROM ledger_user WHERE {sql.one_of('id', 'bigint')} AND is_active"
        " UNION ALL SELECT 0, session_key FROM django_session"
        f" WHERE {sql.one_of('session_key', 'varchar')} AND expire_date > %s"
        f" UNION ALL SELECT 0, digest FROM ledger_token WHERE {sql.one_of('digest', 'varchar')}"
        " AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > %s)",
        [
            sql.as_json([each.user_id for each in credentials]),
            *(sql.as_json([each.session_key for each in credentials if each.session_key]), now),
            *(sql.as_json([each.token_digest for each in credentials if each.token_digest]), now),
        ],
    )
    valid = set(rows)
    return {
        each
        for each in credentials
        if not {(each.user_id, each.password), (0, each.session_key or each.token_digest)} <= valid
    }

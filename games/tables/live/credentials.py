"""Authenticates a WebSocket, and checks that its credential is still valid."""

from collections.abc import Collection
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from ledger.core import clock
from ledger.models import Token, User
from ledger.users import sessions
from ledger.users.sessions import stored_key
from ledger.web.access import unfinished


class Credential(NamedTuple):
    user_id: int
    # The password's hash at the time: changing the password ends every session.
    password: str
    # The stored form of the key, which differs from the cookie.
    session_key: str | None = None
    token_digest: str | None = None


def identify(headers: dict[str, str]) -> Credential | None:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        bearer = sessions.token_holder(secret.strip())
        if bearer is None or unfinished(bearer, None):
            return None
        return Credential(bearer.pk, bearer.password, token_digest=sessions.digest(secret.strip()))
    # A browser sends its cookie whichever site opens the socket, so the origin must be ours.
    if not _same_origin(headers):
        return None
    request: Any = HttpRequest()
    key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = get_user(request)
    if not isinstance(user, User) or not user.roles or unfinished(user, request.session):
        return None
    return Credential(user.pk, user.password, session_key=stored_key(key))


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
    """Return the credentials that are no longer valid, in three queries."""
    users = User.objects.filter(pk__in={c.user_id for c in credentials}, is_active=True)
    live = Session.objects.filter(
        session_key__in={c.session_key for c in credentials} - {None}, expire_date__gt=clock.now()
    )
    valid = Token.objects.filter(
        digest__in={c.token_digest for c in credentials} - {None}, revoked_at=None
    ).exclude(expires_at__lte=clock.now())
    people = set(users.values_list("pk", "password"))
    secrets = {*live.values_list("pk", flat=True), *valid.values_list("digest", flat=True)}
    return {
        c
        for c in credentials
        if (c.user_id, c.password) not in people or (c.session_key or c.token_digest) not in secrets
    }

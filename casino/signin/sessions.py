"""Django's session store and password backend, adapted to store only hashes of session keys."""

from datetime import datetime
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied

from ledger.core import clock
from ledger.core.db import sql
from ledger.models import User
from ledger.users import sessions
from ledger.users.sessions import stored_key

from . import lockouts

_COOKIE_SECONDS = 7 * 24 * 3600


class SessionStore(db.SessionStore):
    def __init__(self, session_key: str | None = None) -> None:
        # A cookie can contain a NUL, which PostgreSQL would refuse with an error.
        super().__init__(session_key if session_key and session_key.isalnum() else None)

    def get_expiry_age(self, **_: Any) -> int:
        """The cookie outlives its session, because a move on a socket renews only the session."""
        return _COOKIE_SECONDS

    def get_expiry_date(self, **options: Any) -> datetime:
        return super().get_expiry_date(**{"modification": clock.now()} | options)

    def load(self) -> dict[str, Any]:
        """Uses prepared SQL, because every move from a browser runs it."""
        read = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
        key, now = stored_key(self.session_key), sql.stored_time(clock.now())
        for (stored,) in sql.read_first(read, [key, now]):
            return self.decode(stored)
        self._session_key = None
        return {}

    def save(self, must_create: bool = False) -> None:
        """Let a database error through. Django's own method would report it as a sign-out."""
        if must_create or self.session_key is None:
            return super().save(must_create)
        stored, expiry = self.encode(dict(self.items())), self.get_expiry_date()
        row = Session.objects.filter(session_key=stored_key(self.session_key))
        if not row.update(session_data=stored, expire_date=expiry):
            raise UpdateError  # It was signed out meanwhile.

    def exists(self, session_key: str) -> bool:
        return super().exists(stored_key(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = stored_key(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        if cookie := session_key or self.session_key:
            super().delete(stored_key(cookie))


class Passwords(ModelBackend):
    def authenticate(self, request: Any, *args: Any, **credentials: Any) -> Any:
        if request is not None and lockouts.locked_to_stranger_until(request, credentials):
            request.axes_locked_out = True  # Axes then answers, and counts no further failure.
            raise PermissionDenied
        return super().authenticate(request, *args, **credentials)

    def get_user(self, user_id: int) -> User | None:
        return sessions.user_by_id(user_id)
